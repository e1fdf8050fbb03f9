// One stage: its title above the log, and its facts, attempts and outputs beside it.
import { h } from './dom.js';
import { duration, sentence } from './format.js';
import { buildUrl } from './navigation.js';
import { retryButton } from './retry.js';
import { attemptOf, statusOf, timeOf } from './stages.js';
import { agentLink, badge, card, facts, mark, testCounts } from './widgets.js';

/** @typedef {import('./choice.js').Choice} Choice */

const needsShown = 6;

/** @type {(build: Build, job: Job, stage: Stage | undefined, choice: Choice) => Content} */
export function stageTitle(build, job, stage, choice) {
  if (!stage) {
    return [h('h2', {}, 'Whole log'), h('span', { class: 'quiet' },
      choice.stage ? `This build has no stage “${choice.stage}”.` : 'Choose a stage to see only its own.')];
  }
  const attempt = attemptOf(stage, choice.attempt);
  const shown = attempt && attempt.attempt !== stage.attempt ? attempt : stage;
  return [
    h('h2', {}, stage.name, !!attempt && stage.attempts.length > 1 && `, attempt ${attempt.attempt}`),
    badge(statusOf(shown)),
    h('span', { class: 'quiet' }, sentence(shown.why || '')),
    choice.link({ stage: '' }, {}, 'Whole log'),
    retryButton(build, job, stage, { isForStage: true }),
  ];
}

/** @type {(stage: Stage, choice: Choice) => Content} */
function attemptCard(stage, choice) {
  const shown = attemptOf(stage, choice.attempt);
  return stage.attempts.length > 1 && card('Attempts', h('ol', { class: 'steps' }, stage.attempts.map((each) =>
    h('li', {}, mark(statusOf(each)),
      choice.link({ stage: stage.name, attempt: each.attempt }, { 'aria-current': String(each === shown) },
        `Attempt ${each.attempt}`),
      h('span', { class: 'quiet' }, [statusOf(each), each.agent, each.why].filter(Boolean).join(' · '))))));
}

/** @type {(stage: Stage, choice: Choice) => Content} */
function needsOf({ needs }, choice) {
  if (needs.length === 0) return null;
  return [
    needs.slice(0, needsShown).map((name, index) => [index > 0 && ', ', choice.link({ stage: name }, {}, name)]),
    needs.length > needsShown && ` and ${needs.length - needsShown} more`,
  ];
}

/** @type {(build: Build, stage: Stage, steps: Content, choice: Choice) => Content} */
export function stageCards(build, stage, steps, choice) {
  const { approval, reused_from: origin } = stage;
  const outputs = Object.entries(stage.outputs);
  // The master tells the steps of the last attempt only.
  const isLast = (attemptOf(stage, choice.attempt) || stage).attempt === stage.attempt;
  return [
    isLast && steps,
    attemptCard(stage, choice),
    outputs.length > 0 && card('Outputs', facts(outputs)),
    card('Stage', facts([
      ['Reused from', origin && h('a', {
        href: `${buildUrl({ job: build.job, number: origin })}?stage=${encodeURIComponent(stage.name)}`,
      }, `#${origin}`)],
      ['Agent', agentLink(stage.agent)], ['Time', timeOf(stage)],
      ['Waited', stage.waited_ms === null ? null : duration(stage.waited_ms)],
      ['Critical path', stage.critical ? 'yes' : null], ['May fail', stage.allow_failure ? 'yes' : null],
      ['Tests', stage.tests && testCounts(stage.tests)], ['Lock', stage.lock],
      [approval && approval.approved ? 'Approved by' : 'Rejected by', approval && approval.by],
      ['Needs', needsOf(stage, choice)],
    ])),
  ];
}
