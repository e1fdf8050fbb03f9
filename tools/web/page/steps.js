// The steps of a build or a stage: those that have run, and those that its job says will follow.
import { h } from './dom.js';
import { duration, size } from './format.js';
import { card, mark } from './widgets.js';

/** @type {(step: Step | undefined) => string} */
function titleOf(step) {
  if (!step) return '';
  if (step.git) return `git ${step.git.url} ${step.git.ref}`;
  if (step.java) return `java ${step.java.main}`;
  return (step.sh || '').split('\n').find((line) => /^\s*[^#\s]/.test(line)) || '';
}

/** @type {(index: number, record: StepRecord | undefined, work?: Work) => string} */
export function nameOf(index, record, { steps = [], finally: last = [] } = {}) {
  const step = [...steps, ...last][index];
  return (record || step || {}).name || titleOf(step) || `step ${index + 1}`;
}

/** @type {(record: StepRecord) => string} */
function outcomeOf({ exit_code: status, duration_ms: time, classes, git }) {
  return [
    duration(time),
    status !== 0 && `exit status ${status}`,
    git && `${git.commit.slice(0, 10)} ${git.branch}`,
    classes && `${size(classes.bytes)} of classes, round trips: ${classes.round_trips}`,
  ].filter(Boolean).join(' · ');
}

/** @type {(run: Build | Stage, work: Work | undefined, log: import('./log_pane.js').LogPane | null) => Content} */
export function stepCard(run, work, log) {
  const [main, last] = [work && work.steps || [], work && work.finally || []];
  const steps = [...main, ...last];
  const records = new Map(run.steps.map((record) => [record.index, record]));
  const count = Math.max(steps.length, ...run.steps.map((record) => record.index + 1));
  // A failure skips to the steps of `finally`.
  const hasFailed = run.steps.some((record) => record.exit_code !== 0);
  const current = Math.max(hasFailed ? main.length : 0, ...run.steps.map((record) => record.index + 1));

  /** @type {(index: number) => string} */
  function stateOf(index) {
    const record = records.get(index);
    if (record) return record.exit_code === 0 ? 'success' : 'failure';
    if (run.state === 'finished' || index < current) return 'no result';
    return run.state === 'running' && index === current ? 'running' : 'waiting';
  }
  return count > 0 && card('Steps', h('ol', { class: 'steps' }, Array.from({ length: count }, (_, index) => {
    const [record, state] = [records.get(index), stateOf(index)];
    const name = nameOf(index, record, work);
    const label = h(name === titleOf(steps[index]) ? 'code' : 'strong', { title: titleOf(steps[index]) || name },
      `${index + 1}. ${name}`);
    return h('li', { 'data-state': state }, mark(state),
      log && record && record.log ? log.stepLink(index + 1, {}, label) : label,
      h('span', { class: 'quiet' }, record ? outcomeOf(record) : state));
  })));
}
