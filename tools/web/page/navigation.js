// The page's addresses, and moving between them without loading it again.
import { find } from './dom.js';
import { rememberScroll } from './memory.js';

/** The path below which a proxy serves the master. Usually empty. */
export const prefix = String(find('a.brand').getAttribute('href')).slice(0, -1);

/** @type {(job: string) => string} */
export const jobUrl = (job) => `${prefix}/job/${encodeURIComponent(job)}/`;

/** @type {(build: Pick<Build, 'job' | 'number'>) => string} */
export const buildUrl = (build) => `${jobUrl(build.job)}${build.number}/`;

/** @type {(job: string, ref: string) => string} */
export const refUrl = (job, ref) => `${jobUrl(job)}?ref=${encodeURIComponent(ref)}`;

/** @type {(name: string) => string} */
export const agentUrl = (name) => `${prefix}/agents/${encodeURIComponent(name)}`;

/** @type {(node: string) => string} */
export const actorsUrl = (node) => `${prefix}/actors?node=${encodeURIComponent(node)}`;

/** @type {(url: string) => void} */
export function go(url) {
  rememberScroll();
  history.pushState(null, '', url);
  dispatchEvent(new Event('popstate'));
}

/** @type {(event: MouseEvent) => boolean} Any other is the browser's, to open a tab or a window. */
export const isPlainClick = (event) => !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);

/** @type {(event: MouseEvent) => void} */
export function followLink(event) {
  const link = event.target instanceof Element && event.target.closest('a');
  if (link && isPlainClick(event) && !event.defaultPrevented) {
    event.preventDefault();
    go(String(link.getAttribute('href')));
  }
}

/** @type {(event: KeyboardEvent) => void} Presses the control that names the key as its own. */
export function pressShortcut(event) {
  const isTyping = event.target instanceof Element && event.target.matches('input, select, textarea');
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
  if (control instanceof HTMLElement && !document.querySelector('dialog[open]')) {
    event.preventDefault();
    control.focus();
    control.click();
  }
}
