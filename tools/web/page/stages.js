// What the page concludes from a build's stages.
import { duration } from './format.js';

/** @type {(run: {state: string, result: string | null, question?: string | null}) => string} */
export const statusOf = (run) => (run.question ? 'needs approval' : run.result || run.state);

/** @type {(stage: Stage) => boolean} */
const hasFailed = (stage) => ['failure', 'timeout', 'lost'].includes(statusOf(stage));

/** @type {(stages: Stage[]) => Stage[]} */
export function troubleFirst(stages) {
  /** @type {(stage: Stage) => number} */
  const rankOf = (stage) => [hasFailed(stage), stage.result === 'unstable', !!stage.question, true].indexOf(true);
  return [...stages].sort((one, other) => rankOf(one) - rankOf(other));
}

/** @type {(stages: Stage[]) => Stage | undefined} The one that best explains a bad result. */
export const firstAtFault = (stages) => stages.find((stage) => hasFailed(stage) && !stage.allow_failure) ||
  stages.find((stage) => hasFailed(stage) || stage.result === 'unstable');

/** @type {(stage: Stage) => string} Its name in the job's file, which a matrix's stages share. */
export const writtenName = (stage) => stage.name.split('[', 1)[0];

/** @type {(stages: Stage[]) => Map<string, Stage[]>} */
export function byWrittenName(stages) {
  const groups = new Map();
  for (const stage of stages) {
    if (!groups.has(writtenName(stage))) groups.set(writtenName(stage), []);
    groups.get(writtenName(stage)).push(stage);
  }
  return groups;
}

/** @type {(stages: Stage[]) => [status: string, count: number][]} */
export function tally(stages) {
  const counts = new Map();
  for (const stage of troubleFirst(stages)) {
    counts.set(statusOf(stage), (counts.get(statusOf(stage)) || 0) + 1);
  }
  return [...counts];
}

/** @type {(stage: Stage) => string | null} */
export const timeOf = (stage) => (stage.duration_ms === null ? null : duration(stage.duration_ms));

/** @type {(stage: Stage) => string} Where it stands and why, in a line. */
export function noteOf(stage) {
  return [
    stage.reused_from && `reused from #${stage.reused_from}`,
    stage.attempt > 1 && `attempt ${stage.attempt}`,
    stage.allow_failure && hasFailed(stage) && 'allowed to fail',
    stage.why,
  ].filter(Boolean).join(' · ');
}

/** @type {(stage: Stage | undefined, number: number | null) => Attempt | undefined} The last, if it has no such one. */
export const attemptOf = (stage, number) => stage &&
  (stage.attempts.find((each) => each.attempt === number) || stage.attempts[stage.attempts.length - 1]);
