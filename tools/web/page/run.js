// Starts a build, after asking for its parameters.
import { jobPath, post } from './api.js';
import { openDialog } from './dialog.js';
import { h } from './dom.js';
import { buildUrl, go } from './navigation.js';
import { may } from './session.js';

/** @type {(name: string, value: string) => HTMLInputElement | HTMLTextAreaElement} */
function field(name, value) {
  // An input would drop the line breaks.
  const element = h(value.includes('\n') ? 'textarea' : 'input', { spellcheck: 'false' });
  return Object.assign(element, { id: `parameter-${name}`, value });
}

/** @type {(job: string, values: Record<string, string>) => void} */
function ask(job, values) {
  const fields = Object.entries(values).map(([name, value]) => ({ name, input: field(name, value) }));
  const start = h('button', { class: 'primary', autofocus: fields.length === 0 }, 'Start build');
  openDialog(`Run ${job}`, fields.map(({ name, input }) => h('label', {}, name, input)), start, async () => {
    const parameters = Object.fromEntries(fields.map(({ name, input }) => [name, input.value]));
    go(buildUrl(await post(`${jobPath(job)}/builds`, { parameters })));
  });
}

/**
 * @param {Pick<Job, 'name' | 'parameters'>} job
 * @param {{label?: string, isMain?: boolean}} options A view's main button has the shortcut.
 * @returns {Content}
 */
export function runButton(job, { label = 'Run', isMain = false } = {}) {
  return may('user') && h('button', {
    class: isMain && 'primary',
    'aria-keyshortcuts': isMain && 'r',
    'aria-label': `${label} ${job.name}`,
    onclick: () => ask(job.name, job.parameters),
  }, label);
}
