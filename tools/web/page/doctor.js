// What is slow or wrong, and what to do about it.
import { get, patience } from './api.js';
import { h, render } from './dom.js';
import { poll, watchMaster } from './live.js';
import { heading } from './widgets.js';

/** @type {(text: string) => Content} */
const withCode = (text) => text.split('`').map((part, index) => (index % 2 ? h('code', {}, part) : part));

/** @type {View} */
export function doctorView(main, signal) {
  const list = h('div', {}, h('p', { class: 'empty' }, 'Asking every agent…'));
  main.append(heading('Doctor'), list);
  watchMaster(signal);
  poll(signal, 10000, async () => {
    /** @type {Finding[]} */
    const findings = await get('/doctor', signal, patience.long);
    render(list, findings.length === 0 && h('div', { class: 'card' }, h('p', { class: 'empty' }, 'Nothing is wrong.')),
      findings.map(({ kind, problem, advice }) => h('section', { class: 'card finding' },
        h('h2', {}, kind), h('p', {}, withCode(problem)), h('p', { class: 'quiet' }, withCode(advice)))));
  });
}
