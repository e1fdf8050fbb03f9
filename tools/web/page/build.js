// One build: its questions, tests and stages, and the log, steps and artifacts of what is chosen.
import { buildPath, exchange, get, jobPath, jsonIn, patience, post } from './api.js';
import { questions } from './approvals.js';
import { Artifacts } from './artifacts.js';
import { Choice } from './choice.js';
import { h, render } from './dom.js';
import { sentence, size } from './format.js';
import { action, poll, wasRefreshed } from './live.js';
import { LogArea } from './log_area.js';
import { replaceAddress } from './memory.js';
import { buildUrl, jobUrl } from './navigation.js';
import { Pipeline } from './pipeline.js';
import { retryButton } from './retry.js';
import { runButton } from './run.js';
import { mayRun } from './session.js';
import { sourceCard } from './source.js';
import { stageCards, stageTitle } from './stage.js';
import { attemptOf, writtenName } from './stages.js';
import { stepCard } from './steps.js';
import { TestReport } from './test_report.js';
import { agentLink, buildBadge, card, facts, heading, moment, timeTaken, warning } from './widgets.js';

/** @type {(build: Build, job: Job, stage: Stage | undefined) => Content} */
function controlsOf(build, job, stage) {
  /** @type {(label: string, kind?: string) => Content} */
  const button = (label, kind = '') => mayRun(build.job) && h('button', {
    class: kind, 'data-key': label,
    onclick: action(label, () => post(`${buildPath(build.job, build.number)}/${label.toLowerCase()}`)),
  }, label);
  // The job may have other parameters by now.
  const kept = Object.entries(build.parameters).filter(([name]) => name in job.parameters);
  const parameters = { ...job.parameters, ...Object.fromEntries(kept) };
  return [
    buildBadge(build),
    build.state === 'finished' ? button(build.pinned ? 'Unpin' : 'Pin')
      : !build.cancelled_by && button('Cancel', 'danger'),
    retryButton(build, job, stage),
    runButton({ ...job, parameters }, { label: 'Run again', isMain: true, ref: build.source ? build.source.ref : '' }),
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
      ['Agent', agentLink(build.agent)], ['Time', timeTaken(build)], ['Queued', moment(build.queued_at)],
      ['Started by', build.cause], ['Cancelled by', build.cancelled_by], ['Log policy', build.log.policy],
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
 * @param {Build} first @param {DefinedJob} firstJob @param {AbortSignal} signal
 * @returns {(build: Build, job: DefinedJob) => void}
 */
function assemble(main, controls, first, firstJob, signal) {
  let [build, job] = [first, firstJob];
  const choice = new Choice(build, draw);
  const overview = h('div', { class: 'overview' });
  const [title, details] = [h('div', { class: 'stage-title' }), h('aside')];
  const columns = h('div', { class: 'build' }, details);
  main.append(overview, title, columns);
  const asked = overview.appendChild(h('div'));
  const tests = new TestReport(overview, build, choice, signal);
  const warnings = overview.appendChild(h('div'));
  const pipeline = build.pipeline ? new Pipeline(overview, build, choice) : null;
  const log = new LogArea(columns, signal);
  const artifacts = new Artifacts(signal, draw);

  function draw() {
    const stage = build.stages.find(({ name }) => name === choice.stage);
    const work = workOf(build, job, stage);
    render(controls, controlsOf(build, job, stage));
    render(asked, questions(build, stage));
    const isSaidBelow = !!stage && !!stage.why && (build.why || '').endsWith(stage.why);
    render(warnings,
      [!build.asks && !isSaidBelow && build.why, build.log.trouble].map((text) => warning(text && sentence(text))));
    tests.learn(build);
    render(title, build.pipeline && stageTitle(build, job, stage, choice));
    log.learn(build, stage, attemptOf(stage, choice.attempt), work);
    const steps = (!!stage || !build.pipeline) && stepCard(stage || build, work, log.pane);
    render(details, stage
      ? [stageCards(build, stage, steps, choice), artifacts.card(build, stage), detailsOf(build)]
      : [steps, detailsOf(build), artifacts.card(build, stage)]);
    if (pipeline) pipeline.learn(build);  // Last, because it measures the page.
  }
  return (freshBuild, freshJob) => {
    [build, job] = [freshBuild, freshJob];
    draw();
  };
}

/** @type {(job: string, name: string, signal: AbortSignal) => Promise<string>} For Jenkins's lastBuild and its kin. */
async function numberOf(job, name, signal) {
  const path = `/job/${encodeURIComponent(job)}/${name}/buildNumber`;
  return /^(\d+|latest)$/.test(name) ? name : String(jsonIn(await exchange(path, { signal }, patience.usual)));
}

/** @type {View} */
export function buildView(main, signal, name, number) {
  const [suffix, controls] = [h('span', {}, number), h('div', { class: 'spread' })];
  const screen = main.appendChild(h('div', { class: 'build-screen' },
    heading([h('a', { href: jobUrl(name) }, name), ' #', suffix], controls)));

  /** @type {{build: Build, job: DefinedJob, readAt: number} | null} */
  let known = null;
  /** @type {((build: Build, job: DefinedJob) => void) | null} */
  let show = null;
  poll(signal, 500, async () => {
    const now = performance.now();
    const isFresh = !!known && !wasRefreshed(known.readAt) && now - known.readAt < 5000;
    if (known && isFresh && known.build.state === 'finished') return;  // With many stages it is megabytes.
    /** @type {[Build, DefinedJob]} */
    const [build, job] = await Promise.all([
      get(buildPath(name, known ? known.build.number : await numberOf(name, number, signal)), signal),
      known && isFresh ? known.job : get(jobPath(name), signal),
    ]);
    known = { build, job, readAt: known && isFresh ? known.readAt : now };
    if (!show) {
      suffix.textContent = String(build.number);
      replaceAddress(buildUrl(build) + location.search);
      document.title = `${name} #${build.number} · drover`;
      show = assemble(screen, controls, build, job, signal);
    }
    show(build, job);
  });
}
