// All of a build's stages: as a graph, or as a list with a filter.
import { h, render } from './dom.js';
import { duration } from './format.js';
import { Graph } from './graph.js';
import { addressWith, replaceAddress } from './memory.js';
import { noteOf, statusOf, tally, timeOf } from './stages.js';
import { badge, filterBox, mark, passes, table, toggle } from './widgets.js';

const listedLimit = 100;

export class Pipeline {
  /** @param {HTMLElement} parent @param {Build} build @param {import('./choice.js').Choice} choice */
  constructor(parent, build, choice) {
    this.stages = build.stages;
    this.choice = choice;
    this.filter = filterBox(() => this.show(true));
    this.isList = this.filter.value !== '';
    this.summary = h('div', { class: 'summary' });
    this.switches = h('div', { class: 'switches' });
    this.list = h('div', { class: 'stage-list' });
    const body = h('div');
    parent.append(h('section', { class: 'card pipeline' },
      h('div', { class: 'card-bar' }, h('h2', {}, 'Stages'), this.summary, this.filter, this.switches), body));
    this.graph = new Graph(body, build.stages, choice);
    body.append(this.list);
  }

  /** @param {Build} build */
  learn(build) {
    this.stages = build.stages;
    this.show(this.isList);
  }

  /** @private @param {boolean} isList */
  show(isList) {
    this.isList = isList;
    this.graph.element.hidden = isList;
    if (!isList && this.filter.value) {
      this.filter.value = '';
      replaceAddress(addressWith({ filter: null }));
    }
    render(this.summary,
      tally(this.stages).map(([status, count]) => h('span', {}, mark(status), `${count} ${status}`)),
      !isList && h('span', { class: 'legend optional' }, 'critical path'));
    render(this.switches,
      toggle('Graph', !isList, () => this.show(false)), toggle('List', isList, () => this.show(true)));
    render(this.list, isList && this.rows());
    if (!isList) this.graph.learn(this.stages);
  }

  /** @private @returns {Content} */
  rows() {
    const found = this.stages.filter((stage) => passes(this.filter, stage.name, statusOf(stage), stage.agent || ''));
    /** @type {(stage: Stage) => Content} */
    const link = ({ name }) =>
      this.choice.link({ stage: name }, { 'aria-current': String(name === this.choice.stage) }, name);
    return [
      table(found.slice(0, listedLimit), (stage) => stage.name, 'No stage matches.', [
        ['Stage', (stage) => [link(stage), stage.critical && h('span', { class: 'chip' }, 'critical path')], 'wide'],
        ['State', (stage) => badge(statusOf(stage)), 'fixed'],
        ['Why', noteOf, 'quiet reason'],
        ['Agent', (stage) => stage.agent, 'fixed optional'],
        ['Waited', (stage) => stage.waited_ms !== null && duration(stage.waited_ms), 'fixed number quiet optional'],
        ['Time', timeOf, 'fixed number'],
      ]),
      found.length > listedLimit && h('p', { class: 'empty' }, `Filter to see ${found.length - listedLimit} more.`),
    ];
  }
}
