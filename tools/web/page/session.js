// Who is signed in. The master enforces the roles; the page only hides what it would refuse.
import { change, forgetToken, get, token } from './api.js';

/** @type {Caller | null} */
let caller = null;
/** @type {string | null} */
let callersToken = null;

/** @type {string[]} For a person who sees more jobs than they may run. */
let ownJobs = [];

/** @type {(role: Role, team?: string | null) => boolean} Without a team, on the whole farm. */
export function may(role, team = null) {
  return caller !== null && (caller.rights || [caller.role]).some((right) => {
    const [held, where] = right.split(':');
    return (held === 'admin' || held === role) && (!where || where === team);
  });
}

const runsAllThatItSees = () =>
  may('user') || !!caller && !!caller.rights && caller.rights.every((right) => !right.startsWith('viewer'));

/** Null if there is no token. */
export async function identify() {
  if (token() !== callersToken) caller = null;
  callersToken = token();
  if (callersToken && !caller) caller = await get('/caller');
  /** @type {Job[]} */
  const jobs = caller && caller.role !== 'viewer' && !runsAllThatItSees() ? await get('/jobs') : [];
  ownJobs = jobs.filter((job) => may('user', job.team)).map((job) => job.name);
  return caller;
}

/** @type {(job: string) => boolean} Whether to offer to start, answer and cancel the job's builds. */
export function mayRun(job) {
  return caller !== null && (runsAllThatItSees() ? !caller.jobs || caller.jobs.includes(job) : ownJobs.includes(job));
}

/** A session ends on the master too. A token may be in use elsewhere. */
export async function leave() {
  try {
    if (caller && caller.person) await change('DELETE', '/session');
  } finally {
    signOut();
  }
}

export function signOut() {
  forgetToken();
  caller = null;
  dispatchEvent(new Event('popstate'));
}
