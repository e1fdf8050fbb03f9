// The pieces that several views share.
import { h } from './dom.js';
import { ago, duration, since } from './format.js';
import { refreshNow } from './live.js';
import { addressWith, replaceAddress, setting } from './memory.js';
import { agentUrl, buildUrl, refUrl } from './navigation.js';

/** A longer table would make each refresh slow, so more come only on request. */
const rowsAtOnce = 200;

/** @type {(state: string) => Content} */
export const badge = (state) => h('span', { class: 'badge', 'data-state': state }, state);

/** @type {(state: string) => Content} A sign with a shape of its own, for those who can't tell the colours. */
export const mark = (state) => h('span', { class: 'mark', 'data-state': state, role: 'img', 'aria-label': state });

/** @type {(build: Build) => Content} */
export const buildBadge = (build) =>
  badge(build.result || (build.cancelled_by ? 'cancelling' : build.asks ? 'needs approval' : build.state));

/** @type {(name: string | null) => Content} */
export const agentLink = (name) => name && h('a', { href: agentUrl(name) }, name);

/** @type {(tests: TestCounts) => Content} */
export function testCounts(tests) {
  return /** @type {const} */ (['failed', 'passed', 'skipped']).map((result) => tests[result] > 0 &&
    h('span', { class: 'count' }, mark(result), `${tests[result].toLocaleString()} ${result}`));
}

/** @type {(label: string, isOn: boolean, onclick: () => void) => Content} */
export const toggle = (label, isOn, onclick) => h('button', { 'aria-pressed': String(isOn), onclick }, label);

/** @type {(labels: string[]) => Content} */
export const chips = (labels) => labels.map((label) => h('span', { class: 'chip' }, label));

/** @type {(text: string | null | false) => Content} */
export const warning = (text) => !!text && h('p', { class: 'warning' }, text);

/** @type {(time: string) => Content} */
export function moment(time) {
  return h('time', { datetime: time, title: new Date(time).toLocaleString() }, ago(time));
}

/** @type {(title: Content, ...controls: Content[]) => HTMLElement} */
export function heading(title, ...controls) {
  return h('div', { class: 'heading' }, h('h1', {}, title), controls);
}

/** @type {(title: string, ...content: Content[]) => HTMLElement} */
export function card(title, ...content) {
  return h('section', { class: 'card', 'data-key': title }, h('h2', {}, title), content);
}

/** @type {(pairs: [string, Content][]) => Content} Leaves out those without a value. */
export function facts(pairs) {
  return h('dl', {}, pairs.map(([name, value]) => value !== null &&
    h('div', {}, h('dt', {}, name), h('dd', {}, value))));
}

/** @type {(onChange: () => void) => HTMLInputElement} Its text lives in the address. */
export function filterBox(onChange) {
  const input = h('input', {
    type: 'search', placeholder: 'Filter', 'aria-label': 'Filter', 'aria-keyshortcuts': '/', value: setting('filter'),
  });
  input.oninput = () => {
    replaceAddress(addressWith({ filter: input.value }));
    onChange();
  };
  return input;
}

/** @type {(filter: HTMLInputElement, ...texts: string[]) => boolean} */
export function passes(filter, ...texts) {
  const all = texts.join(' ').toLowerCase();
  return filter.value.toLowerCase().split(' ').every((word) => all.includes(word));
}

/**
 * @template Row
 * @typedef {[title: string, cell: (row: Row) => Content, classes?: string]} Column
 */

/** @type {<R>(rows: R[], key: (row: R) => string, ifEmpty: string, columns: Column<R>[]) => Content} */
export function table(rows, key, ifEmpty, columns) {
  if (rows.length === 0) return h('p', { class: 'empty' }, ifEmpty);
  const rowLimit = Math.max(rowsAtOnce, Number(setting('rows')) || 0);
  const onclick = () => {
    replaceAddress(addressWith({ rows: rowLimit + rowsAtOnce }));
    refreshNow();
  };
  const head = columns.map(([title, , classes = '']) => h('th', { class: classes }, title));
  const body = rows.slice(0, rowLimit).map((row) => h('tr', { 'data-key': key(row) },
    columns.map(([, cell, classes = '']) => h('td', { class: classes }, cell(row)))));
  return [
    h('table', {}, h('thead', {}, h('tr', {}, head)), h('tbody', {}, body)),
    rows.length > rowLimit && h('p', { class: 'empty' },
      `There are ${(rows.length - rowLimit).toLocaleString()} more. `, h('button', { onclick }, 'Show more')),
  ];
}

/** @type {(build: Build) => string | null} */
export function timeTaken(build) {
  if (build.duration_ms !== null) return duration(build.duration_ms);
  return build.started_at && duration(since(build.started_at));
}

/** @type {(build: Build) => Content} It leads to the ref's history. */
export function refLink({ job, source }) {
  return source && h('a', { class: 'ref', href: refUrl(job, source.ref) }, source.name);
}

/** @type {(builds: Build[], ifEmpty: string) => Content} */
export function buildTable(builds, ifEmpty) {
  /** @type {Column<Build>[]} */
  const ofSource = builds.some((build) => build.source) ? [['Ref', refLink, 'fixed']] : [];
  return table(builds, (build) => String(build.id), ifEmpty, [
    ['Build', (build) => [
      h('a', { href: buildUrl(build) }, `${build.job} #${build.number}`), build.pinned && [' ', chips(['pinned'])],
    ], 'name'],
    ...ofSource,
    ['State', buildBadge, 'fixed'],
    ['Why', (build) => h('span', { class: 'brief', title: build.why || false }, build.why), 'quiet reason'],
    ['Agent', (build) => agentLink(build.agent), 'fixed optional'],
    ['Queued', (build) => moment(build.queued_at), 'fixed quiet optional'],
    ['Time', timeTaken, 'fixed number'],
  ]);
}
