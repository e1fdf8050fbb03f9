// The tools and the mirrors, with the jobs that name them.
import { change, get } from './api.js';
import { openDialog } from './dialog.js';
import { h, render } from './dom.js';
import { sentence, size } from './format.js';
import { poll } from './live.js';
import { jobUrl } from './navigation.js';
import { may } from './session.js';
import { card, filterBox, heading, moment, passes, table, warning } from './widgets.js';

const shownJobLimit = 10;

/** @type {(supply: Supply) => Content} */
function jobLinks({ jobs }) {
  return [
    jobs.slice(0, shownJobLimit).map((job) => h('a', { class: 'chip', href: jobUrl(job) }, job)),
    jobs.length > shownJobLimit && h('span', { class: 'quiet' }, `and ${jobs.length - shownJobLimit} more`),
  ];
}

/** @type {(kind: 'tool' | 'mirror', supply: Supply) => Content} */
function removeButton(kind, supply) {
  const consequences = [
    h('p', {}, kind === 'tool' ? 'Builds that have it keep it.' : 'The files that it has fetched go with it.'),
    supply.jobs.length > 0 && h('p', {}, "These jobs can't be run until it is back: ", jobLinks(supply)),
  ];
  const onclick = () => openDialog(`Remove ${supply.name}`, consequences,
    h('button', { class: 'danger' }, `Remove ${kind}`),
    () => change('DELETE', `/${kind}s/${encodeURIComponent(supply.name)}`));
  return may('admin') && h('button', { onclick, 'aria-label': `Remove ${kind} ${supply.name}` }, 'Remove');
}

function askForMirror() {
  const [name, url, secret] = [true, true, false].map((required) => h('input', { spellcheck: 'false', required }));
  const fields = [
    h('label', {}, 'Name (an existing mirror of that name is changed)', name),
    h('label', {}, 'URL, as the master reaches it', url),
    h('label', {}, 'The name of a secret with its credentials (optional)', secret),
  ];
  openDialog('Add a mirror', fields, h('button', { class: 'primary' }, 'Add'), () => {
    const body = { url: url.value.trim(), credentials: secret.value.trim() };
    return change('PUT', `/mirrors/${encodeURIComponent(name.value.trim())}`, body);
  });
}

/** @type {(tools: Tool[], ifEmpty: string) => Content} */
function toolTable(tools, ifEmpty) {
  return table(tools, (tool) => tool.name, ifEmpty, [
    ['Tool', (tool) => tool.name, 'name'],
    ['Version', (tool) => [tool.version, h('span', { class: 'quiet' }, ' · ', moment(tool.added_at))], 'wide optional'],
    ['Jobs', jobLinks],
    ['Files', (tool) => tool.files, 'fixed number optional'],
    ['Size', (tool) => size(tool.bytes), 'fixed number optional'],
    ['', (tool) => removeButton('tool', tool), 'fixed number'],
  ]);
}

/** @type {(mirrors: Mirror[], ifEmpty: string) => Content} */
function mirrorTable(mirrors, ifEmpty) {
  /** @type {(mirror: Mirror) => Content} */
  const upstream = ({ url, credentials, teams }) => [url,
    credentials && h('div', { class: 'quiet' }, `with the secret ${credentials}`),
    teams && h('div', { class: 'quiet' }, `only for ${teams.join(', ')}`)];
  return table(mirrors, (mirror) => mirror.name, ifEmpty, [
    ['Mirror', (mirror) => mirror.name, 'name'],
    ['URL', upstream, 'wide optional'],
    ['Jobs', jobLinks],
    ['Files', (mirror) => mirror.files, 'fixed number optional'],
    ['Size', (mirror) => size(mirror.bytes), 'fixed number optional'],
    ['', (mirror) => removeButton('mirror', mirror), 'fixed number'],
  ]);
}

/** @type {View} */
export function toolsView(main, signal) {
  /** @type {[Tool[], Mirror[]]} */
  let [tools, mirrors] = [[], []];
  const [warnings, lists] = [h('div'), h('div')];
  const filter = filterBox(draw);
  const add = may('admin') && h('button', { onclick: askForMirror }, 'Add a mirror');
  main.append(heading('Tools and mirrors', h('div', {}, filter, add)), warnings, lists);

  function draw() {
    /** @type {(supply: Supply) => boolean} */
    const isShown = ({ name, jobs }) => passes(filter, name, jobs.join(' '));
    render(warnings, mirrors.map(({ trouble }) => warning(trouble && sentence(trouble))));
    render(lists,
      card('Tools', toolTable(tools.filter(isShown),
        tools.length > 0 ? 'No tool matches.' : 'Add a tool with “drover tools add NAME DIR”.')),
      card('Mirrors', mirrorTable(mirrors.filter(isShown),
        mirrors.length > 0 ? 'No mirror matches.' : 'There are no mirrors.')));
  }
  poll(signal, 5000, async () => {
    [tools, mirrors] = await Promise.all([get('/tools', signal), get('/mirrors', signal)]);
    draw();
  });
}
