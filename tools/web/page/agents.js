// The agents, one by one or all together, and what an admin does to them.
import { get, post } from './api.js';
import { openDialog } from './dialog.js';
import { h, render } from './dom.js';
import { byName, duration, sentence, since } from './format.js';
import { action, poll } from './live.js';
import { actorsUrl, agentUrl } from './navigation.js';
import { poolCard } from './pools.js';
import { may } from './session.js';
import { badge, buildTable, card, chips, facts, filterBox, heading, passes, table } from './widgets.js';

const shownBuilds = 25;

/** @type {(name: string) => string} */
const agentPath = (name) => `/agents/${encodeURIComponent(name)}`;

/** @type {(agent: Agent) => Content} */
function drainSwitch({ name, drained }) {
  const verb = drained ? 'Resume' : 'Drain';
  const onclick = action(`${verb} ${name}`, () => post(`${agentPath(name)}/${verb.toLowerCase()}`));
  return may('admin') && h('button', { onclick, 'aria-label': `${verb} ${name}` }, verb);
}

/** @param {string} name */
function askToWipe(name) {
  const job = h('input', { spellcheck: 'false', required: true });
  openDialog(`Wipe a workspace on ${name}`,
    [h('label', {}, 'Job', job), h('p', { class: 'quiet' }, 'All its workspaces there go, but for those in use.')],
    h('button', { class: 'danger' }, 'Wipe'), () => post(`${agentPath(name)}/wipe`, { job: job.value.trim() }));
}

/** @type {(agent: Agent) => Content} */
function stateOf({ state, drained, offline_since: gone, why }) {
  return [badge(state), gone !== null && drained && [' ', badge('drained')],
    h('div', { class: 'quiet' }, gone === null ? sentence(why || '') : `Not seen for ${duration(since(gone))}`)];
}

/** @type {(agent: Agent) => Content} */
function load(agent) {
  return [
    h('progress', { class: 'optional', value: agent.busy, max: agent.executors, 'aria-hidden': 'true' }),
    `${agent.busy} of ${agent.executors}`,
  ];
}

/** @type {View} */
export function agentsView(main, signal) {
  /** @type {Agent[]} */
  let agents = [];
  const list = h('div', { class: 'card' });
  const filter = filterBox(draw);
  const pools = h('div');
  main.append(heading('Agents', filter), pools, list);
  poll(signal, 2000, async () => render(pools, poolCard(await get('/pools', signal))));

  function draw() {
    const shown = agents.filter((agent) => passes(filter, agent.name, agent.state, ...agent.labels));
    const ifEmpty = agents.length > 0 ? 'No agent matches.' : 'No agent has joined yet.';
    render(list, table(shown, (agent) => agent.name, ifEmpty, [
      ['Agent', (agent) => h('a', { href: agentUrl(agent.name) }, agent.name), 'name'],
      ['State', stateOf],
      ['Labels', (agent) => chips(agent.labels), 'reason'],
      ['Busy', load, 'number'],
      ['', drainSwitch, 'number'],
    ]));
  }
  poll(signal, 2000, async () => {
    agents = /** @type {Agent[]} */ (await get('/agents', signal)).sort((one, other) => byName(one.name, other.name));
    draw();
  });
}

/** @type {View} */
export function agentView(main, signal, name) {
  const [controls, body] = [h('div'), h('div')];
  main.append(heading(name, controls), body);
  const query = `stages=0&agent=${encodeURIComponent(name)}`;

  poll(signal, 2000, async () => {
    /** @type {[Agent[], Build[], Build[]]} */
    const [agents, running, finished] = await Promise.all([
      get('/agents', signal), get(`/builds?state=running&order=oldest&limit=1000&${query}`, signal),
      get(`/builds?state=finished&limit=${shownBuilds}&${query}`, signal),
    ]);
    const agent = agents.find((each) => each.name === name);
    const isThere = !!agent && agent.state !== 'offline';
    render(controls, isThere && h('a', { href: actorsUrl(name) }, 'Its actors'),
      isThere && may('admin') && h('button', { onclick: () => askToWipe(name) }, 'Wipe a workspace'),
      !!agent && drainSwitch(agent));
    render(body,
      h('div', { class: 'card' }, agent
        ? facts([
          ['State', stateOf(agent)], ['Busy', load(agent)],
          ['Reserved for', agent.teams && chips(agent.teams)],
          ['No sandboxes', agent.sandbox_trouble], ['No images', agent.image_trouble],
          ['Labels', agent.labels.length > 0 ? chips(agent.labels) : null]])
        : h('p', { class: 'empty' }, 'The farm has no agent of this name.')),
      card('Running', buildTable(running, 'Nothing runs here.')),
      card('Lately', buildTable(finished, 'No recent build has run here.')));
  });
}
