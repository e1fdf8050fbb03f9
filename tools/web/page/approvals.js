// The questions that a build's stages ask, and the buttons that answer them.
import { buildPath, get, post } from './api.js';
import { h } from './dom.js';
import { action } from './live.js';
import { mayRun } from './session.js';
import { byWrittenName, writtenName } from './stages.js';
import { mark } from './widgets.js';

const shownLimit = 3;

/** @type {(build: Build, name: string, verb: string) => Promise<void>} */
async function answer(build, name, verb) {
  const path = buildPath(build.job, build.number);
  try {
    await post(`${path}/${verb}`, { stage: name });
  } catch (error) {
    // It is no fault if this answer has arrived after all, or an earlier one that said the same.
    /** @type {Stage[]} */
    const stages = await get(`${path}/stages`);
    const named = stages.filter((stage) => stage.name === name || writtenName(stage) === name);
    const isDone = !named.some((stage) => stage.question) &&
      named.some((stage) => stage.approval && stage.approval.approved === (verb === 'approve'));
    if (!isDone) throw error;
  }
}

/** @type {(build: Build, name: string, stages: Stage[]) => Content} */
function banner(build, name, stages) {
  /** @type {(label: string, kind: string) => Content} */
  function button(label, kind) {
    const onclick = action(`${label} ${name}`, () => answer(build, name, label.toLowerCase()));
    return h('button', { class: kind, 'aria-label': `${label} ${name}`, onclick },
      stages.length > 1 ? `${label} all` : label);
  }
  return h('section', { class: 'card question', 'data-key': name }, mark('needs approval'),
    h('div', {},
      h('h2', {}, stages.length > 1 ? `${stages.length} stages of ${name} need` : `Stage ${name} needs`, ' approval'),
      h('p', {}, stages[0].question)),
    mayRun(build.job) && h('div', { class: 'buttons' }, button('Reject', 'danger'), button('Approve', 'primary')));
}

/** @type {(build: Build) => Content} */
function commitBanner(build) {
  /** @type {(label: string, kind: string) => Content} */
  function button(label, kind) {
    const send = action(label, () => post(`${buildPath(build.job, build.number)}/${label.toLowerCase()}`, {}));
    return h('button', { class: kind, 'aria-label': `${label} the commit`, onclick: send }, label);
  }
  return h('section', { class: 'card question', 'data-key': '/' }, mark('needs approval'),
    h('div', {}, h('h2', {}, 'This commit comes from a fork'),
      h('p', {}, 'It will run on the farm’s agents, without secrets. Read its changes first.')),
    mayRun(build.job) && h('div', { class: 'buttons' }, button('Reject', 'danger'), button('Approve', 'primary')));
}

/**
 * A matrix whose stages ask the same is answered at once, unless one of them is chosen.
 * @type {(build: Build, chosen: Stage | undefined) => Content}
 */
export function questions(build, chosen) {
  if (build.asks_for_commit) return commitBanner(build);
  const asked = [...byWrittenName(build.stages.filter((stage) => stage.question))].flatMap(([name, stages]) => {
    const isOne = stages.length > 1 &&
      stages.every((stage) => stage !== chosen && stage.question === stages[0].question);
    return isOne ? [{ name, stages }] : stages.map((stage) => ({ name: stage.name, stages: [stage] }));
  });
  const shown = asked.filter(({ stages }, index) => index < shownLimit || stages[0] === chosen);
  return [
    shown.map(({ name, stages }) => banner(build, name, stages)),
    asked.length > shown.length &&
      h('p', { class: 'quiet' }, `${asked.length - shown.length} more are asking. Choose a stage to see its question.`),
  ];
}
