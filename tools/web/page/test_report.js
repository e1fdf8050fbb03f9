// A build's tests. It opens on those that failed, and reads again only when the counts change.
import { buildPath } from './api.js';
import { h, render } from './dom.js';
import { duration } from './format.js';
import { Latest } from './latest.js';
import { buildUrl } from './navigation.js';
import { badge, mark, testCounts, toggle } from './widgets.js';

const shownLimit = 200;

/** @type {Record<string, {query: string, ifEmpty: string, option: string}>} */
const selections = {
  Failed: { query: 'failed=1', ifEmpty: 'No test failed.', option: ' --failed' },
  Flaky: { query: 'flaky=1', ifEmpty: 'No test is flaky.', option: ' --flaky' },
  Slowest: { query: 'slowest=25', ifEmpty: 'There are no tests.', option: '' },
  All: { query: '', ifEmpty: 'There are no tests.', option: '' },
};

export class TestReport {
  /**
   * @param {HTMLElement} parent @param {Build} build
   * @param {import('./choice.js').Choice} choice @param {AbortSignal} signal
   */
  constructor(parent, build, choice, signal) {
    this.build = build;
    this.choice = choice;
    this.latest = new Latest(signal);
    /** @type {string | null} What the user has asked for. Empty folds the list away. */
    this.selection = null;
    this.isOneStage = false;
    this.bar = h('div', { class: 'card-bar' });
    this.list = h('div', { class: 'cases' });
    this.element = parent.appendChild(h('section', { class: 'card tests', hidden: true }, this.bar, this.list));
  }

  /** @param {Build} build */
  learn(build) {
    this.build = build;
    this.element.hidden = !build.tests;
    if (!build.tests) return;
    const chosen = build.stages.find((stage) => stage.name === this.choice.stage &&
      stage.tests && build.tests && stage.tests.total < build.tests.total);
    const only = this.isOneStage ? chosen : undefined;
    const counts = (only && only.tests) || build.tests;
    const selection = this.selection === null && counts.failed > 0 ? 'Failed' : this.selection || '';
    /** @type {(label: string, isOn: boolean, change: object) => Content} */
    const button = (label, isOn, change) => toggle(label, isOn, () => Object.assign(this, change).learn(this.build));
    render(this.bar, h('h2', {}, 'Tests'),
      h('div', { class: 'summary' }, testCounts(counts), h('span', {}, duration(counts.duration_ms))),
      !!chosen && h('div', { class: 'switches', 'data-key': 'stage' },
        button('Only this stage', !!only, { isOneStage: !only })),
      h('div', { class: 'switches' }, Object.keys(selections).map((name) =>
        button(name, name === selection, { selection: name === selection ? '' : name }))));
    if (!selection) render(this.list);
    const words = [
      `limit=${shownLimit + 1}`, selection && selections[selection].query,
      only && `stage=${encodeURIComponent(only.name)}`,
    ];
    const path = `${buildPath(build.job, build.number)}/tests?${words.filter(Boolean).join('&')}`;
    this.latest.want(selection ? path : null, counts,
      (/** @type {{cases: TestCase[]}} */ { cases }) => this.drawCases(selection, cases));
  }

  /** @private @param {string} selection @param {TestCase[]} cases One more than is shown. */
  drawCases(selection, cases) {
    const { job, number } = this.build;
    const { ifEmpty, option } = selections[selection];
    render(this.list,
      cases.length === 0 ? h('p', { class: 'empty' }, ifEmpty)
        : h('ul', { 'data-key': selection }, cases.slice(0, shownLimit).map((test) => this.itemOf(test))),
      cases.length > shownLimit && h('p', { class: 'empty' },
        `These are the first ${shownLimit}. For all: `, h('code', {}, `drover tests ${job} ${number}${option}`)));
  }

  /** @private @param {TestCase} test @returns {Content} */
  itemOf(test) {
    const { job, number, pipeline } = this.build;
    const [since, owner] = [test.failing_since, test.class || test.suite];
    return h('li', { 'data-key': JSON.stringify([test.stage, owner, test.name]) }, mark(test.result),
      h('div', { class: 'case' },
        h('span', { class: 'title' },
          !!owner && h('span', { class: 'quiet' }, `${owner} › `), h('strong', {}, test.name)),
        test.flaky && badge('flaky'),
        since === number ? h('span', { class: 'quiet' }, 'new failure')
          : since !== null && h('a', { href: buildUrl({ job, number: since }) }, `failing since #${since}`),
        pipeline && this.choice.link({ stage: test.stage }, { class: 'chip' }, test.stage),
        h('span', { class: 'quiet number' }, duration(test.duration_ms))),
      !!test.message && h('p', { class: 'message' }, test.message),
      !!test.details && h('details', {}, h('summary', {}, 'Details'), h('p', { class: 'message' }, test.details)));
  }
}
