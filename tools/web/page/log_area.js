// Shows the log of whatever is chosen, or why there is none.
import { buildPath } from './api.js';
import { h, render } from './dom.js';
import { LogPane } from './log_pane.js';
import { nameOf } from './steps.js';

/** @type {(run: Build | Stage, work: Work | undefined, base: number) => LogStep[]} */
const stepsOf = (run, work, base) => run.steps.flatMap((step) => (step.log ? [{
  number: step.index + 1,
  title: nameOf(step.index, step, work),
  hasFailed: step.exit_code !== 0,
  duration: step.duration_ms,
  from: base + step.log.from,
  to: base + step.log.to,
}] : []));

/** @type {(build: Build, stage: Stage | undefined, attempt: Attempt | undefined, work?: Work) => LogSource | null} */
function sourceOf(build, stage, attempt, work) {
  const [path, name] = [buildPath(build.job, build.number), `${build.job}-${build.number}`];
  if (!stage) {
    // Its steps are those of its last attempt, whose log comes last.
    const { log } = build.stages[0].attempts.slice(-1)[0] || {};
    return {
      path, query: [], choice: build.pipeline ? { stage: '' } : {}, fileName: `${name}.log`, bytes: build.log.bytes,
      isFinished: build.state === 'finished', steps: stepsOf(build, work, build.log.bytes - (log ? log.bytes : 0)),
    };
  }
  return attempt && attempt.log ? {
    path,
    query: [`stage=${encodeURIComponent(stage.name)}`, `attempt=${attempt.attempt}`],
    choice: { stage: stage.name, attempt: attempt.attempt },
    fileName: `${name}-${stage.name.replace(/[^\w.=-]+/g, '_').slice(0, 100)}-${attempt.attempt}.log`,
    bytes: attempt.log.bytes,
    isFinished: attempt.state === 'finished',
    steps: attempt.attempt === stage.attempt ? stepsOf(stage, work, 0) : [],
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

  /** @param {Build} build @param {Stage | undefined} stage @param {Attempt | undefined} attempt @param {Work} [work] */
  learn(build, stage, attempt, work) {
    const source = sourceOf(build, stage, attempt, work);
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
