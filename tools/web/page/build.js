// One build: its questions, tests and stages, and the log, steps and artifacts of what is chosen.
import { buildPath, get, jobPath, post } from './api.js';
import { questions } from './approvals.js';
import { Artifacts } from './artifacts.js';
import { Choice } from './choice.js';
import { h, render } from './dom.js';
import { sentence, size } from './format.js';
import { action, poll } from './live.js';
import { LogArea } from './log_area.js';
import { jobUrl } from './navigation.js';
import { Pipeline } from './pipeline.js';
import { retryButton } from './retry.js';
import { runButton } from './run.js';
import { mayRun } from './session.js';
import { sourceCard } from './source.js';
import { stageCards, stageTitle } from './stage.js';
import { attemptOf, writtenName } from './stages.js';
import { stepCard } from './steps.js';
import { TestReport } from './test_report.js';
import { buildBadge, card, facts, heading, moment, timeTaken, warning } from './widgets.js';

/** @type {(build: Build, job: Job, stage: Stage | undefined) => Content} */
function controlsOf(build, job, stage) {
  const cancel = action(() => post(`${buildPath(build.job, build.number)}/cancel`));
  return [
    buildBadge(build),
    build.state !== 'finished' && mayRun(build.job) &&
      h('button', { class: 'danger', 'data-key': 'cancel', onclick: cancel }, 'Cancel'),
    retryButton(build, stage),
    runButton({ ...job, parameters: build.parameters },
      { label: 'Run again', isMain: true, ref: build.source ? build.source.ref : '' }),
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

/** @type {(build: Build) => Content} */
function detailsOf(build) {
  const parameters = Object.entries(build.parameters);
  return [
    card(build.pipeline ? 'Build' : 'Details', facts([
      ['Agent', build.agent], ['Time', timeTaken(build)], ['Queued', moment(build.queued_at)],
      ['Started by', build.cause], ['Log policy', build.log.policy],
    ])),
    sourceCard(build),
    suppliesOf(build),
    parameters.length > 0 && card('Parameters', facts(parameters)),
  ];
}

/** @type {(build: Build, job: DefinedJob, stage: Stage | undefined) => Work | undefined} */
function workOf(build, { definition, definition_sha256: digest }, stage) {
  // The job's commands would mislabel a build from before its latest change.
  if (digest !== build.definition_sha256) return undefined;
  const own = stage && (definition.stages || []).find(({ name }) => name === writtenName(stage));
  const work = stage ? { finally: definition.finally, checkout: definition.checkout, ...own } : definition;
  const [first] = (stage || build).steps;
  const checksOut = first ? first.name === 'checkout' && !!first.git : work.checkout !== false;
  return build.source && checksOut ? { ...work, steps: [{ name: 'checkout' }, ...(work.steps || [])] } : work;
}

/**
 * Makes the parts of the page, and returns what keeps them current.
 * @param {HTMLElement} main @param {HTMLElement} controls
 * @param {Build} first @param {DefinedJob} job @param {AbortSignal} signal
 * @returns {(build: Build) => void}
 */
function assemble(main, controls, first, job, signal) {
  let build = first;
  const choice = new Choice(build, () => {
    draw();
    const hidden = log.element.getBoundingClientRect().bottom - innerHeight;
    if (hidden > 0) scrollBy(0, hidden);
  });
  const asked = main.appendChild(h('div'));
  const tests = new TestReport(main, build, choice, signal);
  const warnings = main.appendChild(h('div'));
  const pipeline = build.pipeline ? new Pipeline(main, build, choice) : null;
  const [title, details] = [h('div', { class: 'stage-title' }), h('aside')];
  const columns = h('div', { class: 'build' }, details);
  main.append(title, columns);
  const log = new LogArea(columns, signal);
  const artifacts = new Artifacts(signal, draw);

  function draw() {
    const stage = build.stages.find(({ name }) => name === choice.stage);
    const work = workOf(build, job, stage);
    render(controls, controlsOf(build, job, stage));
    render(asked, questions(build, stage));
    render(warnings,
      [!build.asks && build.why, build.log.trouble].map((text) => warning(text && sentence(text))));
    tests.learn(build);
    render(title, build.pipeline && stageTitle(build, stage, choice));
    log.learn(build, stage, attemptOf(stage, choice.attempt));
    render(details, stage
      ? [stageCards(build, stage, work, choice), artifacts.card(build, stage), detailsOf(build)]
      : [!build.pipeline && stepCard(build, work), detailsOf(build), artifacts.card(build, stage)]);
    if (pipeline) pipeline.learn(build);  // Last, because it measures the page.
  }
  return (fresh) => {
    build = fresh;
    draw();
  };
}

/** @type {View} */
export function buildView(main, signal, name, number) {
  const [suffix, controls] = [h('span', {}, number), h('div', { class: 'spread' })];
  main.append(heading([h('a', { href: jobUrl(name) }, name), ' #', suffix], controls));

  /** @type {Build | null} */
  let build = null;
  /** @type {((build: Build) => void) | null} */
  let show = null;
  poll(signal, 1000, async () => {
    // With many stages it is megabytes, so it isn't read again once it can't change.
    const fresh = build && build.log.complete ? build
      : /** @type {Build} */ (await get(buildPath(name, suffix.textContent || number), signal));
    build = fresh;
    suffix.textContent = String(fresh.number);  // From now on, "latest" is this one.
    if (!show) show = assemble(main, controls, fresh, await get(jobPath(name), signal), signal);
    show(fresh);
  });
}
