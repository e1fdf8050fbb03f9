// Keeps views current, carries out the user's actions, and tells when either fails.
import { get, Refusal, Silence, token } from './api.js';
import { find, h, render } from './dom.js';
import { sentence } from './format.js';
import { signOut } from './session.js';

/** @type {Map<unknown, Error>} What is wrong now, by who noticed it. */
const troubles = new Map();
/** What the user asked for and didn't get. It stays until it is dismissed, or another action works. */
let failure = '';
const wakeups = new EventTarget();

function drawNotices() {
  const isSilent = [...troubles.values()].some((error) => error instanceof Silence);
  const texts = [...troubles.values()].map((error) =>
    sentence(error.message) + (error instanceof Silence ? ', so what you see may be out of date' : ''));
  document.body.classList.toggle('stale', isSilent);
  render(find('#notices'), [...new Set(texts)].map((text) => h('p', {}, text)),
    !!failure && h('p', { 'data-key': 'failure' }, failure, h('button', { onclick: () => fail('') }, 'Dismiss')));
}

/** @param {string} text */
function fail(text) {
  failure = text;
  drawNotices();
}

/** @type {(source: unknown, error: unknown) => void} Null says that the source is well again. */
export function report(source, error) {
  if (error instanceof Refusal && error.status === 401) {
    const wasRefused = !!token();  // Otherwise another tab has signed out.
    signOut();
    if (!wasRefused) return;
  }
  if (error instanceof Error) troubles.set(source, error);
  else if (!troubles.delete(source)) return;
  drawNotices();
}

export function clearNotices() {
  troubles.clear();
  fail('');
}

/** @type {(milliseconds: number) => Promise<void>} Ends early after an action. */
export function pause(milliseconds) {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, milliseconds);
    wakeups.addEventListener('wake', wake);
    function wake() {
      clearTimeout(timer);
      wakeups.removeEventListener('wake', wake);
      resolve();
    }
  });
}

let refreshedAt = 0;

/** @type {(time: number) => boolean} Whether what was read at that time may have been changed by the user since. */
export const wasRefreshed = (time) => refreshedAt > time;

export function refreshNow() {
  refreshedAt = performance.now();
  wakeups.dispatchEvent(new Event('wake'));
}

/**
 * Calls `refresh` again and again, never twice at once, and not while the tab is hidden. One that
 * is slow is called less often, to spare the master and the page. No request stays open in between,
 * as a browser has only six connections for all its tabs.
 * @type {(signal: AbortSignal, milliseconds: number, refresh: () => Promise<unknown>) => Promise<void>}
 */
export async function poll(signal, milliseconds, refresh) {
  while (!signal.aborted) {
    const start = performance.now();
    const error = document.hidden ? null : await refresh().then(() => null, (thrown) => thrown);
    if (signal.aborted) return;
    report(refresh, error);
    const respite = error ? 0 : Math.min(10000, 4 * (performance.now() - start));
    await pause(Math.max(milliseconds, respite));
  }
}

/** @type {(signal: AbortSignal) => void} For a view whose own questions are too slow to show a silence. */
export function watchMaster(signal) {
  poll(signal, 2000, () => get('/caller', signal));
}

/** @type {Set<string>} */
const underWay = new Set();

/**
 * A button may have become its opposite by a double click's second half, so only the first counts.
 * @type {(title: string, work: () => Promise<unknown>) => (event: Event) => Promise<void>}
 */
export function action(title, work) {
  return async (event) => {
    event.preventDefault();
    if (underWay.has(title) || (event instanceof MouseEvent && event.detail > 1)) return;
    underWay.add(title);
    fail(await work().then(() => '', (error) => `${title} failed: ${error.message}`));
    underWay.delete(title);
    refreshNow();
  };
}
