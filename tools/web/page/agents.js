// The agents, and draining them.
import { get, post } from './api.js';
import { h, render } from './dom.js';
import { action, poll } from './live.js';
import { actorsUrl } from './navigation.js';
import { may } from './session.js';
import { badge, chips, filterBox, heading, passes, table } from './widgets.js';

/** @type {(agent: Agent) => Content} */
function drainSwitch(agent) {
  const verb = agent.state === 'draining' ? 'Resume' : 'Drain';
  const onclick = action(() => post(`/agents/${encodeURIComponent(agent.name)}/${verb.toLowerCase()}`));
  return may('admin') && agent.state !== 'offline' &&
    h('button', { onclick, 'aria-label': `${verb} ${agent.name}` }, verb);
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
  main.append(heading('Agents', filter), list);

  function draw() {
    const shown = agents.filter((agent) => passes(filter, agent.name, agent.state, ...agent.labels));
    const ifEmpty = agents.length > 0 ? 'No agent matches.' : 'No agent has joined yet.';
    render(list, table(shown, (agent) => agent.name, ifEmpty, [
      ['Agent', (agent) => h('a', { href: actorsUrl(agent.name) }, agent.name), 'name'],
      ['State', (agent) => [badge(agent.state), h('div', { class: 'quiet' }, agent.why)]],
      ['Labels', (agent) => chips(agent.labels), 'optional'],
      ['Busy', load, 'number'],
      ['', drainSwitch, 'number'],
    ]));
  }
  poll(signal, 2000, async () => {
    agents = await get('/agents', signal);
    draw();
  });
}
