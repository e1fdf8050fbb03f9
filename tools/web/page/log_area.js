// Shows the log of whatever is chosen, or why there is none.
import { buildPath } from './api.js';
import { h, render } from './dom.js';
import { LogPane } from './log_pane.js';

/** @type {(build: Build, stage: Stage | undefined, attempt: Attempt | undefined) => LogSource | null} */
function sourceOf(build, stage, attempt) {
  const [path, name] = [`${buildPath(build.job, build.number)}/log`, `${build.job}-${build.number}`];
  if (!stage) return { path, query: [], fileName: `${name}.log`, bytes: build.log.bytes };
  return attempt && attempt.log ? {
    path,
    query: [`stage=${encodeURIComponent(stage.name)}`, `attempt=${attempt.attempt}`],
    fileName: `${name}-${stage.name.replace(/[^\w.=-]+/g, '_').slice(0, 100)}-${attempt.attempt}.log`,
    bytes: attempt.log.bytes,
  } : null;
}

export class LogArea {
  /** @param {HTMLElement} parent @param {AbortSignal} signal */
  constructor(parent, signal) {
    this.element = parent.appendChild(h('div', { class: 'log-area' }));
    /** @type {LogPane | null} */
    this.pane = null;
    this.showing = new AbortController();
    signal.addEventListener('abort', () => this.showing.abort());
  }

  /** @param {Build} build @param {Stage | undefined} stage @param {Attempt | undefined} attempt */
  learn(build, stage, attempt) {
    const source = sourceOf(build, stage, attempt);
    if (this.pane && String(this.pane.source.query) !== String(source && source.query)) {
      this.showing.abort();
      this.showing = new AbortController();
      this.pane = null;
    }
    if (!source) {
      const isOver = stage && (attempt || stage).state === 'finished';
      render(this.element, h('div', { class: 'card' }, h('p', { class: 'empty' },
        isOver ? 'It never started, so it has no log.' : 'Its log will show here when it starts.')));
      return;
    }
    if (!this.pane) {
      render(this.element);
      this.pane = new LogPane(this.element, source, this.showing.signal);
    }
    this.pane.learn(source);
  }
}
