// One build: its facts, its steps, its log and its artifacts.
import { buildPath, get, jobPath, post } from './api.js';
import { artifactCard, getArtifacts } from './artifacts.js';
import { h, render } from './dom.js';
import { duration, sentence, size } from './format.js';
import { action, poll } from './live.js';
import { LogPane } from './log_pane.js';
import { jobUrl } from './navigation.js';
import { runButton } from './run.js';
import { may } from './session.js';
import { badge, card, facts, heading, moment, timeTaken, warning } from './widgets.js';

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

/** @type {(build: Build, definition: DefinedJob['definition']) => Content} */
function stepList(build, definition) {
  const steps = [...definition.steps, ...definition.finally];
  const records = new Map(build.steps.map((record) => [record.index, record]));
  const count = Math.max(steps.length, ...build.steps.map((record) => record.index + 1));
  // A failure skips to the steps of `finally`.
  const hasFailed = build.steps.some((record) => record.exit_code !== 0);
  const current = Math.max(hasFailed ? definition.steps.length : 0,
    ...build.steps.map((record) => record.index + 1));

  /** @type {(index: number) => string} */
  function stateOf(index) {
    const record = records.get(index);
    if (record) return record.exit_code === 0 ? 'success' : 'failure';
    if (build.state === 'finished' || index < current) return 'no result';
    return build.state === 'running' && index === current ? 'running' : 'waiting';
  }
  return h('ol', { class: 'steps' }, Array.from({ length: count }, (_, index) => {
    const [record, state, title] = [records.get(index), stateOf(index), titleOf(steps[index])];
    return h('li', { 'data-state': state },
      h('code', { title }, title || `step ${index + 1}`),
      h('span', { class: 'quiet' }, record ? outcomeOf(record) : state));
  }));
}

/** @type {(build: Build) => Content} */
function controlsOf(build) {
  const cancel = action(() => post(`${buildPath(build.job, build.number)}/cancel`));
  return [
    badge(build.result || build.state),
    build.state !== 'finished' && may('user') &&
      h('button', { class: 'danger', 'data-key': 'cancel', onclick: cancel }, 'Cancel'),
    runButton({ name: build.job, parameters: build.parameters }, { label: 'Run again', isMain: true }),
  ];
}

/** @type {(build: Build) => Content} What was fetched is known only at the end. */
function suppliesOf({ tools, fetched, state }) {
  const names = tools.map(({ name, sha256 }) => h('span', { class: 'chip', title: sha256 }, name));
  const hasEnded = state === 'finished';
  return (tools.length > 0 || fetched.bytes > 0 || fetched.round_trips > 0) && card('Supplies', facts([
    ['Tools', tools.length > 0 ? names : null],
    ['Fetched', hasEnded ? size(fetched.bytes) : null],
    ['Round trips', hasEnded ? fetched.round_trips : null],
  ]));
}

/** @type {(build: Build, job: DefinedJob) => Content} */
function detailsOf(build, job) {
  const parameters = Object.entries(build.parameters);
  return [
    // The job's commands would mislabel a build from before its latest change.
    card('Steps', stepList(build,
      job.definition_sha256 === build.definition_sha256 ? job.definition : { steps: [], finally: [] })),
    card('Details', facts([
      ['Agent', build.agent], ['Time', timeTaken(build)], ['Queued', moment(build.queued_at)],
      ['Started by', build.cause], ['Log policy', build.log.policy],
    ])),
    suppliesOf(build),
    parameters.length > 0 && card('Parameters', facts(parameters)),
  ];
}

/** @type {View} */
export function buildView(main, signal, name, number) {
  const [suffix, controls, warnings] = [h('span', {}, number), h('div', { class: 'spread' }), h('div')];
  const details = h('aside');
  const columns = h('div', { class: 'build' }, details);
  main.append(heading([h('a', { href: jobUrl(name) }, name), ' #', suffix], controls), warnings, columns);

  /** @type {Promise<DefinedJob> | null} */
  let job = null;
  /** @type {LogPane | null} */
  let log = null;
  /** @type {Promise<Artifact[]> | null} */
  let artifacts = null;
  poll(signal, 1000, async () => {
    /** @type {Build} */
    const build = await get(buildPath(name, suffix.textContent || number), signal);
    suffix.textContent = String(build.number);  // From now on, "latest" is this one.
    render(controls, controlsOf(build));
    render(warnings, [build.why, build.log.trouble].map((text) => warning(text && sentence(text))));
    if (!log) log = new LogPane(columns, build, signal);
    log.learn(build);
    job = (job || Promise.reject()).catch(() => get(jobPath(name), signal));
    if (build.state === 'finished') {
      artifacts = (artifacts || Promise.reject()).catch(() => getArtifacts(build, signal));
    }
    render(details, [detailsOf(build, await job), artifactCard(build, await artifacts || [])]);
  });
}
