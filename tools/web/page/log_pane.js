// A log with its controls: following, times, search, and links to its steps and lines.
import { download } from './api.js';
import { h, render } from './dom.js';
import { duration, size } from './format.js';
import { action } from './live.js';
import { LogScroller } from './log_scroller.js';
import { LogSearch } from './log_search.js';
import { pathOf } from './log_stretch.js';
import { addressWith, replaceAddress, setting } from './memory.js';
import { isPlainClick } from './navigation.js';
import { mark, toggle } from './widgets.js';

/** How far down the view a failed step's last line is put. */
const nearBottom = 0.88;

export class LogPane {
  /** @param {HTMLElement} parent @param {LogSource} source @param {AbortSignal} signal */
  constructor(parent, source, signal) {
    this.source = source;
    /** @type {Map<number, HTMLElement>} */
    this.headers = new Map();
    this.scroller = new LogScroller(
      source, { headerOf: (step) => this.headerOf(step), onChange: () => this.drawControls() }, signal);
    const search = new LogSearch(source, (offset) => this.showLine(offset), signal);
    this.size = h('span');
    this.buttons = h('div');
    this.hint = h('div', { class: 'log-hint' });
    this.element = parent.appendChild(h('section', { class: 'log' },
      h('div', { class: 'log-bar' }, this.size, search.input, this.buttons), search.results,
      this.scroller.element, this.hint));
    this.scroller.element.onclick = ({ target }) => {
      const offset = target instanceof Element && target.matches('i') ? this.scroller.offsetOf(target) : null;
      if (offset !== null) this.markLine(offset);
    };
    this.open();
  }

  /** @param {LogSource} source */
  learn(source) {
    this.source = source;
    this.scroller.learn(source);
    this.drawControls();
  }

  /** @param {number} number @param {import('./dom.js').Attributes} attributes @param {Content[]} content */
  stepLink(number, attributes, ...content) {
    const href = this.addressOf({ step: number, at: null });
    /** @param {Event} event */
    const onclick = (event) => {
      if (!isPlainClick(/** @type {MouseEvent} */ (event))) return;
      event.preventDefault();
      replaceAddress(href);
      this.source.steps.filter((step) => step.number === number).forEach((step) => this.showStep(step));
    };
    return h('a', { href, onclick, ...attributes }, content);
  }

  /** @private At what the address names, or else at what failed, or else at its end. */
  open() {
    const { steps, isFinished, choice } = this.source;
    const isMeant = ['', String(choice.attempt)].includes(setting('attempt'));  // Not a later attempt.
    const step = steps.find(({ number }) => isMeant && String(number) === setting('step')) ||
      (isFinished && steps.find(({ hasFailed }) => hasFailed));
    if (isMeant && /^\d+$/.test(setting('at'))) this.showLine(Number(setting('at')));
    else if (step) this.showStep(step);
    else this.scroller.setFollowing(true);
  }

  /** @private @param {Record<string, number | null>} place */
  addressOf(place) {
    const address = addressWith({ ...this.source.choice, ...place });
    // Without it, a pipeline would open on its failed stage.
    return this.source.choice.stage === '' ? `${address}&stage=` : address;
  }

  /** @private @param {LogStep} step */
  showStep(step) {
    this.scroller.folded.delete(step.number);
    this.scroller.show(step.hasFailed ? { offset: step.to, at: nearBottom } : { offset: step.from, at: 0 });
  }

  /** @private @param {number} offset */
  markLine(offset) {
    replaceAddress(this.addressOf({ at: offset, step: null }));
    this.scroller.marked = offset;
    this.scroller.draw();
  }

  /** @private @param {number} offset */
  showLine(offset) {
    for (const { number, from, to } of this.source.steps) {
      if (from <= offset && offset < to) this.scroller.folded.delete(number);
    }
    this.markLine(offset);
    this.scroller.show({ offset, at: 0.4 });
  }

  /** @private @param {LogStep} step @returns {HTMLElement} */
  headerOf(step) {
    const header = this.headers.get(step.number) || h('div', { class: 'step' });
    this.headers.set(step.number, header);
    const { folded, element } = this.scroller;
    const onclick = () => {
      if (!folded.delete(step.number)) folded.add(step.number);
      this.scroller.show({ offset: step.from, at: (header.offsetTop - element.scrollTop) / element.clientHeight });
    };
    render(header,
      h('button', { 'aria-expanded': String(!folded.has(step.number)), 'aria-label': `Step ${step.number}`, onclick }),
      mark(step.hasFailed ? 'failure' : 'success'), this.stepLink(step.number, {}, `${step.number}. ${step.title}`),
      h('span', {}, duration(step.duration)));
    return header;
  }

  /** @private */
  drawControls() {
    const { scroller, source, element: { classList } } = this;
    const showTimes = () => {
      classList.toggle('timed');
      this.drawControls();
    };
    render(this.size, size(source.bytes));
    render(this.buttons,
      h('button', { onclick: () => scroller.show({ offset: 0, at: 0 }) }, 'Start'),
      h('button', {
        'aria-pressed': String(scroller.isFollowing),
        'aria-keyshortcuts': 'f',
        onclick: () => scroller.setFollowing(!scroller.isFollowing),
      }, source.isFinished ? 'End' : 'Follow'),
      toggle('Times', classList.contains('timed'), showTimes),
      h('button', { onclick: action('Download', () => download(pathOf(source, 'log'), source.fileName)) }, 'Download'));
    render(this.hint, !scroller.isFollowing && !source.isFinished &&
      h('button', { class: 'primary', onclick: () => scroller.setFollowing(true) }, 'Not following. Go to the end'));
  }
}
