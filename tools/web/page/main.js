// Shows the view that the address names, once the user has signed in.
import { actorsView } from './actors.js';
import { agentsView, agentView } from './agents.js';
import { buildView } from './build.js';
import { doctorView } from './doctor.js';
import { find, h, render } from './dom.js';
import { farmView } from './farm.js';
import { jobView } from './job.js';
import { jobsView } from './jobs.js';
import { action, clearNotices, pause, refreshNow, report } from './live.js';
import { rememberScroll, restoreScroll } from './memory.js';
import { followLink, prefix, pressShortcut } from './navigation.js';
import { isBackFromProvider, signedInView } from './provider.js';
import { queueView } from './queue.js';
import { identify, leave } from './session.js';
import { signInView } from './sign_in.js';
import { toolsView } from './tools.js';

/** @type {[address: RegExp, section: string, view: View][]} */
const routes = [
  [/^\/jobs\b/, '/jobs', jobsView],
  [/^\/job\/([^/]+)\/(\w+)/, '/jobs', buildView],
  [/^\/job\/([^/]+)/, '/jobs', jobView],
  [/^\/queue\b/, '/queue', queueView],
  [/^\/doctor\b/, '/doctor', doctorView],
  [/^\/agents\/([^/]+)/, '/agents', agentView],
  [/^\/agents\b/, '/agents', agentsView],
  [/^\/actors\b/, '/actors', actorsView],
  [/^\/tools\b/, '/tools', toolsView],
  [/^/, '/', farmView],
];

let visit = new AbortController();

/** @type {(main: HTMLElement, signal: AbortSignal) => void} */
function showAddress(main, signal) {
  const { pathname } = location;
  const path = pathname.startsWith(`${prefix}/`) ? pathname.slice(prefix.length) : pathname;
  for (const [address, section, view] of routes) {
    const match = address.exec(path);
    if (!match) continue;
    for (const link of document.querySelectorAll('nav a')) {
      link.setAttribute('aria-current', String(link.getAttribute('href') === prefix + section));
    }
    main.focus({ preventScroll: true });
    view(main, signal, ...match.slice(1).map(decodeURIComponent));
    return;
  }
}

/** @type {(signal: AbortSignal) => Promise<void>} */
async function show(signal) {
  const caller = isBackFromProvider() ? null : await identify();
  if (signal.aborted) return;
  report(show, null);
  document.body.classList.toggle('signed-in', caller !== null);
  render(find('#caller'), caller && [
    h('span', { class: 'quiet', title: `Role: ${(caller.rights || [caller.role]).join(', ')}` }, caller.name),
    h('button', { onclick: action('Signing out', leave) }, 'Sign out'),
  ]);
  const main = find('main');
  main.replaceChildren();
  restoreScroll(main, signal);
  (caller ? showAddress : isBackFromProvider() ? signedInView : signInView)(main, signal);
  document.title = `${find('h1').textContent} · drover`;
}

async function arrive() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  clearNotices();
  while (!signal.aborted) {
    try {
      return await show(signal);
    } catch (error) {
      if (!signal.aborted) report(show, error);
      await pause(2000);
    }
  }
}

history.scrollRestoration = 'manual';
addEventListener('popstate', arrive);
addEventListener('pagehide', rememberScroll);
addEventListener('storage', arrive);  // Another tab has signed in or out.
addEventListener('click', followLink);
addEventListener('keydown', pressShortcut);
document.addEventListener('visibilitychange', refreshNow);
arrive();
