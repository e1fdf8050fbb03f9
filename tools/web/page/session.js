// Who is signed in. The master enforces the roles; the page only hides what it would refuse.
import { forgetToken, get, token } from './api.js';

/** @type {Caller | null} */
let caller = null;
/** @type {string | null} */
let callersToken = null;

/** Null if there is no token. */
export async function identify() {
  if (token() !== callersToken) caller = null;
  callersToken = token();
  if (callersToken && !caller) caller = await get('/caller');
  return caller;
}

/** @type {(role: Role) => boolean} */
export function may(role) {
  return caller !== null && (caller.role === 'admin' || caller.role === role);
}

/** @type {(job: string) => boolean} Whether to offer to start, answer and cancel the job's builds. */
export function mayRun(job) {
  return caller !== null && may('user') && (!caller.jobs || caller.jobs.includes(job));
}

export function signOut() {
  forgetToken();
  caller = null;
  dispatchEvent(new Event('popstate'));
}
