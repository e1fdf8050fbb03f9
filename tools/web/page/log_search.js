// Has the master search a whole log, and lists the lines that it finds.
import { parse } from './ansi.js';
import { get, patience } from './api.js';
import { h, render } from './dom.js';
import { sentence } from './format.js';
import { pathOf } from './log_stretch.js';

const pageSize = 100;

/** @type {(line: string) => string} */
const plain = (line) => parse(line, {}).runs.map((run) => run.text).join('');

export class LogSearch {
  /** @param {LogSource} source @param {(offset: number) => void} reveal @param {AbortSignal} signal */
  constructor(source, reveal, signal) {
    this.source = source;
    this.reveal = reveal;
    this.searching = new AbortController();
    this.results = h('div', { class: 'log-results', 'aria-live': 'polite' });
    /** @type {HTMLInputElement} */
    this.input = h('input', {
      type: 'search', placeholder: 'Search the log', 'aria-label': 'Search the log', 'aria-keyshortcuts': 's',
      oninput: () => !this.input.value && this.search(0, []),
      onkeydown: (event) => /** @type {KeyboardEvent} */ (event).key === 'Enter' && this.search(0, []),
    });
    signal.addEventListener('abort', () => this.searching.abort());
  }

  /** @private @param {number} start @param {LogMatch[]} earlier @returns {Promise<unknown>} */
  async search(start, earlier) {
    this.searching.abort();
    const { signal } = this.searching = new AbortController();
    if (!this.input.value) return render(this.results);
    const pattern = encodeURIComponent(this.input.value);
    const query = [`pattern=${pattern}`, 'literal=1', 'ignore_case=1', `limit=${pageSize}`];
    const matches = [...earlier];
    /** @type {number | null} */
    let next = start;
    try {
      while (next !== null && matches.length < earlier.length + pageSize) {
        this.draw(matches, 'Searching…');
        /** @type {{matches: LogMatch[], next: number | null}} */
        const page = await get(pathOf(this.source, 'search', ...query, `from=${next}`), signal, patience.long);
        if (matches.length === 0 && page.matches.length > 0) this.reveal(page.matches[0].offset);
        matches.push(...page.matches);
        next = page.next;
      }
    } catch (error) {
      return !signal.aborted && this.draw(matches, sentence(/** @type {Error} */ (error).message));
    }
    const from = next;
    return this.draw(matches, from !== null ? h('button', { onclick: () => this.search(from, matches) }, 'Find more')
      : `${matches.length || 'No'} ${matches.length > 1 ? 'lines match' : 'line matches'}.`);
  }

  /** @private @param {LogMatch[]} matches @param {Content} last */
  draw(matches, last) {
    render(this.results,
      matches.map(({ offset, text }) => h('button', { onclick: () => this.reveal(offset) }, plain(text))),
      h('p', {}, last));
  }
}
