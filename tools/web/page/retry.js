// Starts a new build with a finished one's definition, parameters and commit.
import { buildPath, starter } from './api.js';
import { openDialog } from './dialog.js';
import { h } from './dom.js';
import { buildUrl, go } from './navigation.js';
import { mayRun } from './session.js';

/** @type {(build: Build, stage: Stage | undefined, isForStage: boolean) => void} */
function ask(build, stage, isForStage) {
  const offers = [
    build.result !== 'success' && { body: {}, text: 'What failed, and all that needs it', isWanted: !isForStage },
    stage && { body: { stage: stage.name }, text: `Stage ${stage.name}, and all that needs it`, isWanted: isForStage },
    { body: { all: true }, text: 'All stages', isWanted: true },
  ].flatMap((offer) => (offer ? [{ ...offer, input: h('input', { type: 'radio', name: 'extent' }) }] : []));
  offers.filter((offer) => offer.isWanted)[0].input.checked = true;
  const content = [
    h('p', { class: 'quiet' }, 'A new build gets the same definition, parameters and commit.',
      build.pipeline && " It takes over the stages that it doesn't run."),
    build.pipeline && offers.map(({ input, text }) => h('label', { class: 'choice' }, input, text)),
  ];
  const start = h('button', { class: 'primary', autofocus: true }, 'Start build');
  const submit = starter(`${buildPath(build.job, build.number)}/retry`);
  openDialog(`Retry ${build.job} #${build.number}`, content, start, async () => {
    const { body } = offers.filter(({ input }) => input.checked)[0];
    go(buildUrl(await submit(body)));
  });
}

/** @type {(build: Build, job: Job, chosen: Stage | undefined, options?: {isForStage?: boolean}) => Content} */
export function retryButton(build, job, chosen, { isForStage = false } = {}) {
  const stage = chosen && chosen.result === 'skipped' ? undefined : chosen;
  return build.state === 'finished' && job.enabled && mayRun(build.job) && (!isForStage || !!stage) &&
    h('button', { 'data-key': 'retry', onclick: () => ask(build, stage, isForStage) },
      isForStage ? 'Retry stage' : 'Retry');
}
