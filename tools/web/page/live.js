// Keeps views current, carries out the user's actions, and tells when either fails.
import { Refusal } from './api.js';
import { find, h, render } from './dom.js';
import { sentence } from './format.js';
import { signOut } from './session.js';

/** @type {Map<unknown, string>} What is wrong now, by who noticed it. */
const notices = new Map();
const wakeups = new EventTarget();

/** @type {(source: unknown, error: unknown) => void} Null says that the source is well again. */
export function report(source, error) {
  if (error instanceof Refusal && error.status === 401) signOut();
  if (error instanceof Error) notices.set(source, sentence(error.message));
  else notices.delete(source);
  render(find('#notices'), [...new Set(notices.values())].map((text) => h('p', {}, text)));
}

export function clearNotices() {
  notices.clear();
  render(find('#notices'));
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

export function refreshNow() {
  wakeups.dispatchEvent(new Event('wake'));
}

/**
 * Calls `refresh` again and again, never twice at once, and not while the tab is hidden. One that
 * is slow is called less often, to spare the master and the page.
 * @type {(signal: AbortSignal, milliseconds: number, refresh: () => Promise<void>) => Promise<void>}
 */
export async function poll(signal, milliseconds, refresh) {
  while (!signal.aborted) {
    const start = performance.now();
    const error = document.hidden ? null : await refresh().then(() => null, (thrown) => thrown);
    if (signal.aborted) return;
    report(refresh, error);
    await pause(Math.max(milliseconds, Math.min(10000, 4 * (performance.now() - start))));
  }
}

/** @type {(work: () => Promise<unknown>) => (event: Event) => Promise<void>} */
export function action(work) {
  return async (event) => {
    event.preventDefault();
    report(action, await work().then(() => null, (thrown) => thrown));
    refreshNow();
  };
}
