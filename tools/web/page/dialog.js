// Asks for values, or for consent, before a change.
import { find, h } from './dom.js';
import { sentence } from './format.js';
import { refreshNow } from './live.js';

/**
 * Stays open until `work` succeeds, and shows why it didn't.
 * @type {(title: string, content: Content, button: HTMLButtonElement, work: () => Promise<unknown>) => void}
 */
export function openDialog(title, content, button, work) {
  const problem = h('p', { class: 'warning', role: 'alert' });

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    if (button.disabled) return;
    button.disabled = true;
    try {
      await work();
      dialog.close();
      refreshNow();
    } catch (error) {
      problem.textContent = sentence(/** @type {Error} */ (error).message);
      button.disabled = false;
    }
  }

  /** @type {HTMLDialogElement} */
  const dialog = h('dialog', { class: 'card', 'aria-label': title, onclose: () => dialog.remove() },
    h('form', { onsubmit: submit },
      h('h1', {}, title), content, problem,
      h('div', { class: 'buttons' },
        h('button', { type: 'button', onclick: () => dialog.close() }, 'Close'), button)));
  find('main').append(dialog);
  dialog.showModal();
}
