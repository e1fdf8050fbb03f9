// Scrolls through a whole log. Only a stretch of it is there, between two spacers that stand for the rest.
import { h } from './dom.js';
import { pause, report } from './live.js';
import { LogStretch } from './log_stretch.js';

/** So much is kept ready on either side of what is seen. A spacer is never smaller than twice that. */
const margin = 1500;
const pixelsPerByte = 0.3;
/** Firefox can't lay out much more. */
const tallest = 6e6;
/** A follower that is further behind than this skips to the end. */
const lagLimit = 16 * 1024;
/** One line of progress may be megabytes. So much of it is passed over before the user must scroll again. */
const idleReadLimit = 16;

/** @typedef {{offset: number, at: number}} Place An offset, and how far down the view it is, from 0 to 1. */

export class LogScroller {
  /**
   * @param {LogSource} source
   * @param {{headerOf: (step: LogStep) => HTMLElement, onChange: () => void}} owner
   * @param {AbortSignal} signal
   */
  constructor(source, owner, signal) {
    this.source = source;
    this.owner = owner;
    this.signal = signal;
    /** @type {Set<number>} */
    this.folded = new Set();
    this.stretch = new LogStretch(0, this.folded);
    /** @type {Place | null} Where to go next. */
    this.target = null;
    /** @type {number | null} The offset of the line that stands out. */
    this.marked = null;
    this.isFollowing = false;
    this.isLoading = false;
    this.lastScrollTop = 0;
    this.lastWidth = 0;
    this.above = h('div');
    this.body = h('div');
    this.below = h('div');
    this.element = h('pre', { tabindex: 0, 'aria-label': 'Log', onscroll: () => this.noticeScroll() },
      this.above, this.body, this.below);
    new ResizeObserver(() => this.draw()).observe(this.element);
    signal.addEventListener('abort', () => report(this, null));
  }

  /** @param {LogSource} source */
  learn(source) {
    const hasChanged = source.bytes !== this.source.bytes || source.steps.length !== this.source.steps.length;
    this.source = source;
    // A lost build's log may end before what the master had shown of it.
    if (source.isFinished && source.bytes < this.stretch.end) this.stretch = new LogStretch(source.bytes, this.folded);
    if (hasChanged) this.draw();
    this.load();
  }

  /** @param {Place} place */
  show(place) {
    this.target = place;
    this.setFollowing(false);
    this.load();
  }

  /** @param {boolean} isFollowing */
  setFollowing(isFollowing) {
    this.isFollowing = isFollowing;
    if (isFollowing) {
      this.target = null;
      this.draw();
      this.load();
    }
    this.owner.onChange();
  }

  /** @param {EventTarget | null} element @returns {number | null} The offset of the line that holds it. */
  offsetOf(element) {
    const row = this.stretch.rows.find((each) => element instanceof Node && each.element.contains(element));
    return row ? row.from : null;
  }

  /** @private */
  noticeScroll() {
    const { scrollTop, scrollHeight, clientHeight, clientWidth } = this.element;
    if (clientWidth !== this.lastWidth) return;  // The lines have wrapped anew, and that has moved them.
    const isAtEnd = scrollHeight - scrollTop - clientHeight < 8;
    const hasTurned = isAtEnd ? scrollTop > this.lastScrollTop : scrollTop < this.lastScrollTop;
    if (hasTurned && isAtEnd !== this.isFollowing) this.setFollowing(isAtEnd);
    if (scrollTop < this.lastScrollTop) this.stretch.idleReads = 0;
    this.lastScrollTop = scrollTop;
    this.load();
  }

  /** @private One read at a time, for as long as any is wanted. */
  async load() {
    if (this.isLoading) return;
    this.isLoading = true;
    for (let work = this.nextWork(); work && !this.signal.aborted; work = this.nextWork()) {
      const error = await work().then(() => null, (thrown) => thrown);
      if (!this.signal.aborted) report(this, error);
      if (error) await pause(1000);
    }
    this.isLoading = false;
  }

  /** @private @returns {(() => Promise<void>) | null} */
  nextWork() {
    const { stretch, source, element: { scrollTop, clientHeight } } = this;
    const [top, bottom] = [this.body.offsetTop - scrollTop, this.below.offsetTop - scrollTop];
    const lag = source.bytes - stretch.end;
    if (document.hidden || clientHeight === 0) return null;
    if (this.isFollowing && lag > lagLimit) return () => this.jump({ offset: source.bytes, at: 1 });
    if (this.target) return () => this.jump(/** @type {Place} */ (this.target));
    if (!this.isFollowing && (top > clientHeight + margin || bottom < -margin)) {
      const share = top > 0 ? scrollTop / this.above.offsetHeight : -bottom / this.below.offsetHeight;
      const offset = Math.floor(top > 0 ? share * stretch.start : stretch.end + share * lag);
      return () => this.jump({ offset, at: 0 });
    }
    const read = lag > 0 && (this.isFollowing || bottom < clientHeight + margin) ? stretch.readLater
      : stretch.start > 0 && top > -margin && stretch.idleReads < idleReadLimit ? stretch.readEarlier : null;
    return read && (() => read.call(stretch, source, this.signal).then(() => this.draw()));
  }

  /** @private @param {Place} place */
  async jump(place) {
    const { source, signal } = this;
    const fold = source.steps.find(({ number, from, to }) =>
      this.folded.has(number) && from < place.offset && place.offset < to);
    const offset = fold ? fold.from : Math.min(place.offset, source.bytes);
    const stretch = new LogStretch(offset, this.folded);
    if (offset > 0) await stretch.readEarlier(source, signal);
    if (stretch.end < source.bytes) await stretch.readLater(source, signal);
    this.stretch = stretch;
    if (this.target === place) this.target = null;
    this.draw({ ...place, offset });
  }

  /** @private @param {number} bytes */
  heightFor(bytes) {
    const scale = Math.min(pixelsPerByte, tallest / this.source.bytes);
    return `${bytes > 0 ? Math.round(2 * margin + this.element.clientHeight + scale * bytes) : 0}px`;
  }

  /** @private @returns {[offset: number, element: HTMLElement][]} In order, with the steps' headers. */
  parts() {
    const { rows, start, end } = this.stretch;
    const steps = this.source.steps.filter((step) => step.from >= start && step.from < end);
    /** @type {[number, HTMLElement][]} */
    const headers = steps.map((step) => [step.from, this.owner.headerOf(step)]);
    for (const { from, to, element } of rows) {
      element.classList.toggle('marked', this.marked !== null && from <= this.marked && this.marked < to);
    }
    return [...headers, ...rows.map(({ from, element }) => /** @type {[number, HTMLElement]} */ ([from, element]))]
      .sort(([one], [other]) => one - other);
  }

  /** @param {Place} [place] Without one, what the user is reading stays where it is. */
  draw(place = undefined) {
    const { element, stretch } = this;
    const { scrollTop, clientHeight } = element;
    if (this.isFollowing && scrollTop < this.lastScrollTop && !place) this.noticeScroll();
    const seen = stretch.rows.map((row) => row.element)
      .find((row) => row.isConnected && row.offsetTop + row.offsetHeight > scrollTop);
    const [seenAt, end] = [seen ? seen.offsetTop : 0, this.below.offsetTop];
    if (stretch.rows.length > 0) {
      stretch.trim(({ element: row }) =>
        row.isConnected && Math.abs(row.offsetTop - scrollTop - clientHeight / 2) > 2 * margin + row.offsetHeight);
    }
    const parts = this.parts();
    placeChildren(this.body, parts.map(([, part]) => part));
    this.above.style.height = this.heightFor(stretch.start);
    this.below.style.height = this.heightFor(this.isFollowing ? 0 : this.source.bytes - stretch.end);
    if (this.isFollowing) {
      element.scrollTop = element.scrollHeight;
    } else if (place) {
      const [, part] = parts.find(([offset]) => offset >= place.offset) || [0, this.below];
      element.scrollTop = place.offset === 0 ? 0 : part.offsetTop - place.at * clientHeight;
    } else if (seen && seen.isConnected && seen.offsetTop !== seenAt && scrollTop < end) {
      element.scrollTop = scrollTop + seen.offsetTop - seenAt;
    }
    this.lastScrollTop = element.scrollTop;
    this.lastWidth = element.clientWidth;
  }
}

/** @type {(parent: Element, children: Element[]) => void} Moves none that is there, so a selection lasts. */
function placeChildren(parent, children) {
  const wanted = new Set(children);
  for (const old of [...parent.children]) if (!wanted.has(old)) old.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}
