// Starts a build, after asking for its parameters.
import { jobPath, post } from './api.js';
import { find, h } from './dom.js';
import { sentence } from './format.js';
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
  const problem = h('p', { class: 'warning', role: 'alert' });
  const start = h('button', { class: 'primary', autofocus: fields.length === 0 }, 'Start build');

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    start.disabled = true;
    const parameters = Object.fromEntries(fields.map(({ name, input }) => [name, input.value]));
    try {
      go(buildUrl(await post(`${jobPath(job)}/builds`, { parameters })));
    } catch (error) {
      problem.textContent = sentence(/** @type {Error} */ (error).message);
      start.disabled = false;
    }
  }

  /** @type {HTMLDialogElement} */
  const dialog = h('dialog', { class: 'card', 'aria-label': `Run ${job}`, onclose: () => dialog.remove() },
    h('form', { onsubmit: submit },
      h('h1', {}, `Run ${job}`),
      fields.map(({ name, input }) => h('label', {}, name, input)),
      problem,
      h('div', { class: 'buttons' },
        h('button', { type: 'button', onclick: () => dialog.close() }, 'Close'), start)));
  find('main').append(dialog);
  dialog.showModal();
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
