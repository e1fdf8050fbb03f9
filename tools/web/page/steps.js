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

/** @type {(record: StepRecord) => string} */
function outcomeOf({ exit_code: status, duration_ms: time, classes, git }) {
  return [
    duration(time),
    status !== 0 && `exit status ${status}`,
    git && `${git.commit.slice(0, 10)} ${git.branch}`,
    classes && `${size(classes.bytes)} of classes, round trips: ${classes.round_trips}`,
  ].filter(Boolean).join(' · ');
}

/** @type {(run: Build | Stage, work?: Work) => Content} */
export function stepCard(run, { steps: main = [], finally: last = [] } = {}) {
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
    const [record, state, title] = [records.get(index), stateOf(index), titleOf(steps[index])];
    const name = (record || steps[index] || {}).name;
    return h('li', { 'data-state': state }, mark(state),
      h(name ? 'strong' : 'code', { title: title || name || false }, name || title || `step ${index + 1}`),
      h('span', { class: 'quiet' }, record ? outcomeOf(record) : state));
  })));
}
