// The farm at a glance.
import { get, post } from './api.js';
import { addSample, charts } from './charts.js';
import { h, render } from './dom.js';
import { action, poll } from './live.js';
import { may } from './session.js';
import { buildTable, card, heading, warning } from './widgets.js';

const shownLimit = 15;
/** A build may wait for its approval while many newer ones start. */
const searchLimit = 100;

/** @type {(title: string, value: number, outOf?: number) => Content} */
function tile(title, value, outOf = undefined) {
  return h('div', { class: 'card tile' }, h('h2', {}, title), h('strong', {}, value),
    outOf !== undefined && h('span', { class: 'quiet' }, ` of ${outOf}`));
}

/** @type {(status: Status, agents: Agent[]) => Content} */
function summary(status, agents) {
  const connected = agents.filter((agent) => agent.state !== 'offline');
  return [
    warning(status.store_trouble),
    warning(status.queue_paused && 'The queue is paused, so no new builds start.'),
    h('div', { class: 'tiles' },
      tile('Running', status.running),
      tile('Queued', status.queued),
      tile('Agents online', agents.filter((agent) => agent.state === 'online').length, agents.length),
      tile('Executors busy', connected.reduce((sum, agent) => sum + agent.busy, 0),
        connected.reduce((sum, agent) => sum + agent.executors, 0))),
  ];
}

/** @type {(status: Status) => Content} */
function queueSwitch(status) {
  const onclick = action(() => post(status.queue_paused ? '/queue/resume' : '/queue/pause'));
  return may('admin') && h('button', { onclick }, status.queue_paused ? 'Resume queue' : 'Pause queue');
}

/** @type {View} */
export function farmView(main, signal) {
  const [controls, top, graphs, lists] = [h('div'), h('div'), h('div', { class: 'charts' }), h('div')];
  main.append(heading('Farm', controls), top, graphs, lists);

  /** @type {(state: string, limit: number) => Promise<Build[]>} */
  const latest = (state, limit) => get(`/builds?state=${state}&limit=${limit}&stages=0`, signal);
  poll(signal, 2000, async () => {
    /** @type {[Status, Agent[], Build[], Build[], Build[]]} */
    const [status, agents, running, queued, finished] = await Promise.all([
      get('/status', signal), get('/agents', signal),
      latest('running', searchLimit), latest('queued', searchLimit), latest('finished', shownLimit),
    ]);
    const asking = [...running, ...queued].filter((build) => build.asks);
    const others = [running, queued]
      .flatMap((all) => all.filter((build) => !build.asks).slice(0, shownLimit));
    render(controls, queueSwitch(status));
    render(top, summary(status, agents), asking.length > 0 && card('Waiting for an approval', buildTable(asking, '')));
    render(lists,
      card('Running and queued', buildTable(others, asking.length > 0 ? 'Nothing else runs.' : 'The farm is idle.')),
      card('Finished', buildTable(finished, 'No build has finished yet.')));
  });
  poll(signal, 1000, async () => {
    addSample(await get('/activity', signal));
    render(graphs, charts());
  });
}
