// The tree of actors, and the inside of the one that is chosen.
import { get, patience } from './api.js';
import { h, render } from './dom.js';
import { byName, duration } from './format.js';
import { poll, watchMaster } from './live.js';
import { badge, card, facts, filterBox, heading, passes, table } from './widgets.js';

/** @typedef {{actor: Actor, branch: string}} Row */

/** @type {(actors: Actor[]) => Row[]} Has each actor once, even if parents form a circle. */
function treeOf(actors) {
  /** @type {Map<string | null, Actor[]>} */
  const children = new Map(actors.map((actor) => [actor.id, []]));
  for (const actor of actors) (children.get(actor.parent) || []).push(actor);
  /** @type {Map<Actor, Row>} */
  const rows = new Map();

  /** @type {(actor: Actor, branch: string, indent: string) => void} */
  function add(actor, branch, indent) {
    if (rows.has(actor)) return;
    rows.set(actor, { actor, branch });
    (children.get(actor.id) || []).forEach((child, index, all) => {
      const isLast = index === all.length - 1;
      add(child, indent + (isLast ? '└ ' : '├ '), indent + (isLast ? '  ' : '│ '));
    });
  }
  const roots = actors.filter((actor) => !children.has(actor.parent));
  roots.sort((left, right) => Number(right.node === 'master') - Number(left.node === 'master'));
  for (const actor of [...roots, ...actors]) add(actor, '', '');
  return [...rows.values()];
}

/** @type {(path: string[], value: unknown) => [string, Content][]} */
function leavesOf(path, value) {
  if (typeof value !== 'object' || value === null) return [[path.join('.'), String(value)]];
  return Object.entries(value).flatMap(([key, inner]) => leavesOf([...path, key], inner));
}

/** @type {(actor: Actor) => Content} */
const doing = (actor) => [!actor.answered && [badge('no answer'), ' '], actor.doing];

/** @type {(actor: Actor) => Content} */
function insideOf(actor) {
  const state = leavesOf([], actor.state);
  return [
    card(actor.id, facts([
      ['Kind', actor.kind], ['Doing', doing(actor)], ['Messages', actor.messages],
      ['Mailbox', actor.mailbox], ['Slowest handler', duration(actor.slowest_handler_us / 1000)],
      ['Restarts', actor.restarts], ['Last crash', actor.last_crash],
    ])),
    state.length > 0 && card('State', facts(state)),
  ];
}

/** @type {View} */
export function actorsView(main, signal) {
  /** @type {Actor[]} */
  let actors = [];
  let chosen = '';
  const node = new URLSearchParams(location.search).get('node');
  const [list, inside, filter] = [h('div', { class: 'card tree' }), h('aside'), filterBox(draw)];
  main.append(heading(node ? `Actors of ${node}` : 'Actors', filter),
    h('div', { class: 'actors' }, list, inside));

  /** @type {(row: Row) => Content} */
  function nameOf({ actor, branch }) {
    const onclick = () => {
      chosen = actor.id;
      draw();
      inside.scrollIntoView({ block: 'nearest' });
    };
    return [h('span', { 'aria-hidden': 'true' }, branch),
      h('button', { 'aria-pressed': String(actor.id === chosen), title: actor.id, onclick }, actor.id)];
  }
  function draw() {
    const rows = treeOf(actors.filter((actor) => passes(filter, actor.id, actor.doing)));
    if (!chosen && rows.length > 0) chosen = rows[0].actor.id;
    render(list, table(rows, (row) => row.actor.id, 'No actor matches.', [
      ['Actor', nameOf, 'actor'],
      ['Doing', (row) => doing(row.actor), 'quiet optional'],
      ['Messages', (row) => row.actor.messages.toLocaleString(), 'number optional'],
      ['Mailbox', (row) => row.actor.mailbox, 'number'],
    ]));
    render(inside, actors.filter((actor) => actor.id === chosen).map(insideOf));
  }
  watchMaster(signal);
  poll(signal, 3000, async () => {
    actors = await get(node ? `/actors?node=${encodeURIComponent(node)}` : '/actors', signal, patience.long);
    actors.sort((one, other) => byName(one.id, other.id));
    draw();
  });
}
