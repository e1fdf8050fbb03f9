// The list of jobs.
import { get, patience } from './api.js';
import { h, render } from './dom.js';
import { byName } from './format.js';
import { poll, watchMaster } from './live.js';
import { jobUrl } from './navigation.js';
import { recentOf } from './recent.js';
import { runButton } from './run.js';
import { badge, chips, filterBox, heading, passes, table } from './widgets.js';

/** @type {View} */
export function jobsView(main, signal) {
  /** @type {Job[]} */
  let jobs = [];
  const list = h('div', { class: 'card' });
  const filter = filterBox(draw);
  main.append(heading('Jobs', filter), list);

  function draw() {
    const shown = jobs.filter((job) =>
      passes(filter, job.name, job.team || '', job.labels, ...job.recent.map((history) => history.result || '')));
    const ifEmpty = jobs.length > 0 ? 'No job matches.' : 'Add a job with “drover jobs add FILE”.';
    render(list, table(shown, (job) => job.name, ifEmpty, [
      ['Job', (job) => [h('a', { href: jobUrl(job.name) }, job.name),
        job.team && h('div', { class: 'quiet' }, job.team)], 'name'],
      ['Last result', recentOf, 'reason'],
      ['Runs on', (job) => job.labels || 'any agent', 'quiet reason'],
      ['Parameters', (job) => chips(Object.keys(job.parameters)), 'optional'],
      ['', (job) => (job.enabled ? runButton(job) : badge('disabled')), 'number'],
    ]));
  }
  watchMaster(signal);
  poll(signal, 5000, async () => {
    jobs = await get('/jobs', signal, patience.long);
    jobs.sort((one, other) => byName(one.name, other.name));
    draw();
  });
}
