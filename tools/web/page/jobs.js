// The list of jobs.
import { get } from './api.js';
import { h, render } from './dom.js';
import { poll } from './live.js';
import { jobUrl } from './navigation.js';
import { runButton } from './run.js';
import { badge, chips, filterBox, heading, passes, table } from './widgets.js';

/** @type {(job: Job) => Content} */
function latestLink(job) {
  const number = job.next_number - 1;
  return number > 0 && h('a', { href: `${jobUrl(job.name)}${number}/` }, `#${number}`);
}

/** @type {View} */
export function jobsView(main, signal) {
  /** @type {Job[]} */
  let jobs = [];
  const list = h('div', { class: 'card' });
  const filter = filterBox(draw);
  main.append(heading('Jobs', filter), list);

  function draw() {
    const shown = jobs.filter((job) => passes(filter, job.name, job.labels));
    const ifEmpty = jobs.length > 0 ? 'No job matches.' : 'Add a job with “drover jobs add FILE”.';
    render(list, table(shown, (job) => job.name, ifEmpty, [
      ['Job', (job) => h('a', { href: jobUrl(job.name) }, job.name), 'name'],
      ['Latest', latestLink],
      ['Runs on', (job) => job.labels || 'any agent', 'quiet optional'],
      ['Parameters', (job) => chips(Object.keys(job.parameters)), 'optional'],
      ['', (job) => (job.enabled ? runButton(job) : badge('disabled')), 'number'],
    ]));
  }
  poll(signal, 5000, async () => {
    jobs = await get('/jobs', signal);
    draw();
  });
}
