// The pools, whose agents the master starts and stops.
import { sentence } from './format.js';
import { card, chips, table, warning } from './widgets.js';

/** @type {(pool: Pool) => string} */
function machinesOf({ machines }) {
  return ['starting', 'joined', 'stopping']
    .map((state) => [machines.filter((machine) => machine.state === state).length, state])
    .filter(([count]) => count).map((words) => words.join(' ')).join(', ') || 'none';
}

/** @type {(pools: Pool[]) => Content} */
export function poolCard(pools) {
  return pools.length > 0 && [
    pools.map(({ name, trouble }) => warning(trouble && sentence(`pool ${name}: ${trouble}`))),
    card('Pools', table(pools, (pool) => pool.name, '', [
      ['Pool', (pool) => pool.name, 'name'],
      ['Machines', machinesOf],
      ['Labels', (pool) => chips(pool.labels), 'reason'],
      ['Size', (pool) => (pool.removed ? 'removed' : `${pool.min} to ${pool.max}`), 'number'],
      ['Waiting', (pool) => pool.waiting, 'number optional'],
    ])),
  ];
}
