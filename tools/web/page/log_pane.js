// Reads a log into a window: following its end, or a page at a time.
import { download, request } from './api.js';
import { h, render } from './dom.js';
import { size } from './format.js';
import { action, pause, refreshNow, report } from './live.js';
import { LogWindow, windowBytes } from './log_window.js';

/** A follower that is further behind than this skips to the end. */
const lagLimit = 8 * windowBytes;

export class LogPane {
  /** @param {HTMLElement} parent @param {LogSource} source @param {AbortSignal} signal */
  constructor(parent, source, signal) {
    this.source = source;
    this.bar = h('div', { class: 'log-bar' });
    this.text = h('pre', { tabindex: 0, 'aria-label': 'Log', onscroll: () => this.noticeScroll() });
    this.window = new LogWindow(this.text, 0, false);
    this.reading = new AbortController();
    this.isFollowing = false;
    this.lastScrollTop = 0;
    parent.append(h('section', { class: 'log' }, this.bar, this.text));
    signal.addEventListener('abort', () => {
      this.reading.abort();
      report(this, null);
    });
    this.follow();
  }

  /** @param {LogSource} source */
  learn(source) {
    this.source = source;
    if (this.isFollowing && source.bytes - this.window.end > lagLimit) this.follow();
    this.drawBar();
  }

  /** @private @param {string[]} more */
  pathWith(...more) {
    return [this.source.path, [...this.source.query, ...more].join('&')].filter(Boolean).join('?');
  }

  /** @private */
  follow() {
    const from = Math.max(0, this.source.bytes - windowBytes);
    this.show(from, Infinity, from > 0);
  }

  /** @private The text stands still for whoever wants to read it. */
  hold() {
    this.reading.abort();
    this.isFollowing = false;
    this.drawBar();
  }

  /** @private */
  noticeScroll() {
    const { scrollTop, scrollHeight, clientHeight } = this.text;
    const hasLeftEnd = scrollTop < this.lastScrollTop && scrollHeight - scrollTop - clientHeight > 8;
    if (this.isFollowing && hasLeftEnd) this.hold();
    this.lastScrollTop = scrollTop;
  }

  /**
   * Goes on at its offset if the connection breaks.
   * @private @param {number} from @param {number} to @param {boolean} mayBeMidLine
   */
  async show(from, to, mayBeMidLine) {
    this.reading.abort();
    this.reading = new AbortController();
    const { signal } = this.reading;
    this.isFollowing = to === Infinity;
    this.window = new LogWindow(this.text, from, mayBeMidLine);
    this.drawBar();
    for (;;) {
      const error = await this.read(to, signal).then(() => null, (thrown) => thrown);
      if (signal.aborted) return;
      report(this, error instanceof TypeError ? new Error("the master doesn't answer") : error);
      if (!error) return refreshNow();
      await pause(1000);
    }
  }

  /** @private @param {number} to @param {AbortSignal} signal */
  async read(to, signal) {
    const url = this.pathWith(`from=${this.window.end}`, `follow=${Number(this.isFollowing)}`);
    const { body } = await request(url, { signal });
    const reader = /** @type {ReadableStream<Uint8Array>} */ (body).getReader();
    report(this, null);
    while (this.window.end < to) {
      const { value } = await reader.read();
      this.noticeScroll();
      if (!value || signal.aborted) break;
      // Of a flood, only the end would stay in the window.
      if (this.isFollowing && value.length > windowBytes) {
        this.window = new LogWindow(this.text, this.window.end + value.length - windowBytes, true);
      }
      this.window.append(this.isFollowing ? value.subarray(-windowBytes) : value.subarray(0, to - this.window.end));
      if (this.isFollowing) this.text.scrollTop = this.text.scrollHeight;
      this.lastScrollTop = this.text.scrollTop;
      this.drawBar();
      await pause(50);  // Lets pieces gather, and the browser paint.
    }
    await reader.cancel();
  }

  /** @private */
  async showEarlier() {
    const from = Math.max(0, this.window.start - windowBytes);
    await this.show(from, this.window.start, from > 0);
    this.text.scrollTop = this.text.scrollHeight;
  }

  /** @private */
  drawBar() {
    const { start, openLineStart, end } = this.window;
    const total = Math.max(end, this.source.bytes);
    const isAtEnd = this.isFollowing || end === total;
    const place = isAtEnd ? `last ${size(end - start)}` : `${size(end - start)} at ${size(start)}`;
    /** @type {(label: string, isUseful: boolean, work: () => unknown) => Content} */
    const button = (label, isUseful, work) => h('button', {
      'aria-disabled': String(!isUseful), onclick: () => isUseful && work(),
    }, label);
    render(this.bar,
      h('span', {}, start === 0 && isAtEnd ? size(total) : `${place} of ${size(total)}`),
      button('Start', start > 0, () => this.show(0, windowBytes, false)),
      button('Earlier', start > 0, () => this.showEarlier()),
      button('Later', !isAtEnd, () => this.show(openLineStart, openLineStart + windowBytes, false)),
      h('button', {
        'aria-pressed': String(this.isFollowing),
        'aria-keyshortcuts': 'f',
        onclick: () => (this.isFollowing ? this.hold() : this.follow()),
      }, 'Follow'),
      h('button', {
        onclick: action(() => download(this.pathWith(), this.source.fileName)),
      }, 'Download'));
  }
}
