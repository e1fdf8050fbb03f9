// How a job stands: for each ref, its last result and a mark for each of its latest builds.
import { h } from './dom.js';
import { ago } from './format.js';
import { buildUrl, refUrl } from './navigation.js';
import { badge, mark } from './widgets.js';

/** @type {(job: Job, history: RefHistory) => Content} */
function lineOf(job, { ref, name, result, builds }) {
  const marks = [...builds].reverse().map((build) => {
    const label = `#${build.number}: ${build.result || build.state}, ${ago(build.at)}`;
    // The history has the same links for the keyboard.
    return h('a', { href: buildUrl({ job: job.name, number: build.number }), title: label, tabindex: -1 },
      mark(build.result || build.state));
  });
  return h('div', { class: 'recent', 'data-key': ref || '' },
    h('a', { href: buildUrl({ job: job.name, number: builds[0].number }) }, badge(result || builds[0].state)),
    h('span', { class: 'marks' }, marks),
    ref !== null && h('a', { href: refUrl(job.name, ref) }, name));
}

/** @type {(job: Job) => Content} */
export const recentOf = (job) => job.recent.map((history) => lineOf(job, history));
