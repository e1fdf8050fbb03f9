// The farm at a glance.
import { get } from './api.js';
import { addSamples, charts } from './charts.js';
import { h, render } from './dom.js';
import { poll } from './live.js';
import { prefix } from './navigation.js';
import { pauseWarning, queueSwitch } from './queue.js';
import { buildTable, card, heading, warning } from './widgets.js';

const shownLimit = 15;
/** A build may wait for its approval behind many others. */
const searchLimit = 100;

/** @type {(title: string, path: string, value: number, rest?: string, note?: string) => Content} */
function tile(title, path, value, rest = '', note = '') {
  return h('a', { class: 'card tile', href: prefix + path }, h('h2', {}, title), h('strong', {}, value),
    h('span', { class: 'quiet' }, rest), h('div', { class: 'quiet' }, note));
}

/** @type {(status: Status, agents: Agent[], masters: Master[]) => Content} */
function summary(status, agents, masters) {
  /** @type {(state: string) => Agent[]} */
  const those = (state) => agents.filter((agent) => agent.state === state);
  /** @type {(some: Agent[], key: 'busy' | 'executors') => number} */
  const sum = (some, key) => some.reduce((total, agent) => total + agent[key], 0);
  const [online, draining] = [those('online'), those('draining')];
  const others = ['draining', 'offline'].filter((state) => those(state).length > 0);
  return [
    warning(status.store_trouble), pauseWarning(status),
    h('div', { class: 'tiles' },
      tile('Running', '/agents', status.running),
      tile('Queued', '/queue', status.queued),
      tile('Agents online', '/agents', online.length, ` of ${agents.length}`,
        others.map((state) => `${those(state).length} ${state}`).join(', ')),
      tile('Executors busy', '/agents', sum(online, 'busy'), ` of ${sum(online, 'executors')}`,
        sum(draining, 'busy') > 0 ? `and ${sum(draining, 'busy')} on draining agents` : '')),
    masters.length > 0 && h('p', { class: 'quiet masters' },
      `Masters: ${masters.map((master) => `${master.name} (${master.state})`).join(', ')}`),
  ];
}

/** @type {(title: string, builds: Build[], total: number, ifEmpty: string, more: Content) => Content} */
function oldestOf(title, builds, total, ifEmpty, more) {
  const shown = builds.filter((build) => !build.asks).slice(0, shownLimit);
  const rest = total - shown.length - builds.filter((build) => build.asks).length;
  return card(title, buildTable(shown, ifEmpty),
    rest > 0 && h('p', { class: 'empty' }, `These are the oldest. There are ${rest.toLocaleString()} more. `, more));
}

/** @type {View} */
export function farmView(main, signal) {
  const [controls, top, lists, graphs] = [h('div'), h('div'), h('div'), h('div', { class: 'charts' })];
  main.append(heading('Farm', controls), h('div', { class: 'farm' }, top, graphs, lists));

  /** @type {(query: string) => Promise<Build[]>} */
  const builds = (query) => get(`/builds?${query}&stages=0`, signal);
  poll(signal, 2000, async () => {
    /** @type {[Status, Agent[], Build[], Build[], Build[], Master[]]} */
    const [status, agents, running, queued, finished, masters] = await Promise.all([
      get('/status', signal), get('/agents', signal), builds(`state=running&order=oldest&limit=${searchLimit}`),
      builds(`state=queued&order=oldest&limit=${searchLimit}`), builds(`order=ended&limit=${shownLimit}`),
      get('/masters', signal),
    ]);
    const asking = [...running, ...queued].filter((build) => build.asks);
    render(controls, queueSwitch(status));
    render(top, summary(status, agents, masters),
      asking.length > 0 && card('Waiting for an approval', buildTable(asking, '')));
    render(lists,
      oldestOf('Running', running, status.running, asking.length > 0 ? 'Nothing else runs.' : 'Nothing runs.', null),
      queued.some((build) => !build.asks) &&
        oldestOf('Queued', queued, status.queued, '', h('a', { href: `${prefix}/queue` }, 'See the queue')),
      card('Finished', buildTable(finished, 'No build has finished yet.')));
  });
  let lastSeen = -Infinity;
  poll(signal, 2000, async () => {
    const hasGap = performance.now() - lastSeen > 10000;
    addSamples(await get(`/activity?history=${Number(hasGap)}`, signal));
    lastSeen = performance.now();
    render(graphs, charts());
  });
}
