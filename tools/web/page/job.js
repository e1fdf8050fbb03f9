// One job, and its history a page at a time.
import { get, jobPath } from './api.js';
import { h, render } from './dom.js';
import { poll } from './live.js';
import { jobUrl } from './navigation.js';
import { recentOf } from './recent.js';
import { runButton } from './run.js';
import { repositoryCard } from './source.js';
import { testTrend } from './trend.js';
import { badge, buildTable, card, facts, heading } from './widgets.js';

const pageSize = 50;

/** @type {View} */
export function jobView(main, signal, name) {
  const [controls, body] = [h('div'), h('div')];
  main.append(heading(name, controls), body);
  const address = new URLSearchParams(location.search);
  const [before, ref] = [Number(address.get('before')), address.get('ref')];
  const ofRef = ref ? `&ref=${encodeURIComponent(ref)}` : '';
  const query = `stages=0&limit=${pageSize + 1}${before ? `&before=${before}` : ''}${ofRef}`;

  poll(signal, 2000, async () => {
    /** @type {[DefinedJob, Build[]]} */
    const [job, builds] = await Promise.all([
      get(jobPath(name), signal), get(`${jobPath(name)}/builds?${query}`, signal),
    ]);
    render(controls, job.enabled ? runButton(job, { isMain: true, ref: ref || '' }) : badge('disabled'));
    render(body,
      h('div', { class: 'card' }, !!job.description && h('p', { class: 'prose' }, job.description), facts([
        ['Team', job.team], ['Runs on', job.labels || 'any agent'], ['Stages', job.stages.length || null],
        ['Steps', job.steps || null],
        ...Object.entries(job.parameters),
      ])),
      repositoryCard(job),
      !ref && job.recent.some((history) => history.ref) && card('Refs', recentOf(job)),
      testTrend(builds.slice(0, pageSize)),
      card(ref ? `History of ${ref.replace(/^refs\/(heads|tags)\//, '')}` : 'History',
        buildTable(builds.slice(0, pageSize), 'There are no builds.')),
      h('p', { class: 'pages' },
        !!ref && h('a', { href: jobUrl(name) }, 'All refs'),
        before > 0 && h('a', { href: jobUrl(name) + ofRef.replace('&', '?') }, 'Newest'),
        builds.length > pageSize && h('a', { href: `?before=${builds[pageSize - 1].id}${ofRef}` }, 'Older')));
  });
}
