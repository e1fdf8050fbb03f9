// All that waits, oldest first, and why.
import { get, post } from './api.js';
import { h, render } from './dom.js';
import { duration, sentence, since } from './format.js';
import { action, poll } from './live.js';
import { buildUrl } from './navigation.js';
import { may } from './session.js';
import { buildBadge, filterBox, heading, passes, refLink, table, warning } from './widgets.js';

const pageSize = 500;

/** @type {(status: Status) => Content} */
export function queueSwitch({ queue_paused: isPaused }) {
  const [label, path] = isPaused ? ['Resume queue', '/queue/resume'] : ['Pause queue', '/queue/pause'];
  return may('admin') && h('button', { onclick: action(label, () => post(path)) }, label);
}

/** @type {(status: Status) => Content} */
export const pauseWarning = (status) => warning(status.queue_paused && 'The queue is paused, so no new builds start.');

/** @type {View} */
export function queueView(main, signal) {
  /** @type {Build[]} */
  let builds = [];
  const [controls, notes, list] = [h('div'), h('div'), h('div', { class: 'card' })];
  const filter = filterBox(draw);
  main.append(heading('Queue', h('div', {}, filter, controls)), notes, list);

  function draw() {
    const shown = builds.filter((build) => passes(filter, build.job, build.why || ''));
    render(list, table(shown, (build) => String(build.id), builds.length > 0 ? 'No build matches.' : 'Nothing waits.', [
      ['Build', (build) => [h('a', { href: buildUrl(build) }, `${build.job} #${build.number}`), ' ', refLink(build)],
        'name'],
      ['State', buildBadge, 'fixed optional'],
      ['Why', (build) => sentence(build.why || ''), 'quiet reason'],
      ['Queued for', (build) => duration(since(build.queued_at)), 'fixed number'],
    ]));
  }

  /** @type {(state: string) => Promise<Build[]>} */
  const oldest = (state) => get(`/builds?state=${state}&order=oldest&limit=${pageSize}&stages=0`, signal);
  poll(signal, 2000, async () => {
    /** @type {[Status, Build[], Build[]]} */
    const [status, queued, running] = await Promise.all([get('/status', signal), oldest('queued'), oldest('running')]);
    builds = [...queued, ...running.filter((build) => build.why)].sort((one, other) => one.id - other.id);
    render(controls, queueSwitch(status));
    render(notes, pauseWarning(status), status.queued > pageSize &&
      h('p', { class: 'quiet' }, `These are the oldest ${pageSize} of ${status.queued.toLocaleString()}.`));
    draw();
  });
}
