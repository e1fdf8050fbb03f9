// Starts a build, after asking for its parameters.
import { jobPath, starter } from './api.js';
import { openDialog } from './dialog.js';
import { h } from './dom.js';
import { buildUrl, go } from './navigation.js';
import { mayRun } from './session.js';

/** @param {string} value As an input, but that would join the lines that are pasted into it. */
function textBox(value) {
  /** @type {(text: string) => number} */
  const rowsFor = (text) => Math.min(8, text.split('\n').length);
  const box = h('textarea', { spellcheck: 'false', rows: rowsFor(value) });
  box.oninput = () => Object.assign(box, { rows: rowsFor(box.value) });
  box.onkeydown = (event) => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing || !box.form) return;
    event.preventDefault();
    box.form.requestSubmit();
  };
  return box;
}

/** @param {string} name @param {string} value @param {string[] | null} choices */
function field(name, value, choices) {
  const element = choices
    // An earlier build's value may no longer be a choice, and must not change unnoticed.
    ? h('select', {}, [...new Set([...choices, value])].map((each) => h('option', { value: each }, each)))
    : textBox(value);
  return Object.assign(element, { id: `parameter-${name}`, value });
}

/** @type {(job: Job, ref: string) => void} */
function ask(job, ref) {
  const fields = Object.entries(job.parameters).map(([name, value]) => {
    const { choices, description } = job.parameter_details[name] || {};
    return { name, description, input: field(name, value, choices) };
  });
  const labels = fields.map(({ name, description, input }) =>
    h('label', {}, name, input, !!description && h('span', { class: 'quiet prose' }, description)));
  const refInput = h('input', { id: 'ref', spellcheck: 'false', placeholder: 'The default branch', value: ref });
  if (job.source_url) labels.unshift(h('label', {}, 'Branch, tag, PR-N or commit', refInput));
  const start = h('button', { class: 'primary', autofocus: labels.length === 0 }, 'Start build');
  const submit = starter(`${jobPath(job.name)}/builds`);
  openDialog(`Run ${job.name}`, labels, start, async () => {
    const parameters = Object.fromEntries(fields.map(({ name, input }) => [name, input.value]));
    go(buildUrl(await submit({ parameters, ref: refInput.value.trim() })));
  });
}

/**
 * @param {Job} job
 * @param {{label?: string, isMain?: boolean, ref?: string}} options A view's main button has the shortcut.
 * @returns {Content}
 */
export function runButton(job, { label = 'Run', isMain = false, ref = '' } = {}) {
  return job.enabled && mayRun(job.name) && h('button', {
    class: isMain && 'primary',
    'aria-keyshortcuts': isMain && 'r',
    'aria-label': `${label} ${job.name}`,
    onclick: () => ask(job, ref),
  }, label);
}
