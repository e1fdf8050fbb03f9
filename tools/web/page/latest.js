// Something that a view reads only when what it wants changes, rather than at every refresh.
import { get, patience } from './api.js';
import { report } from './live.js';

export class Latest {
  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.signal = signal;
    this.wanted = '';
    this.reading = new AbortController();
    signal.addEventListener('abort', () => this.reading.abort());
  }

  /**
   * Does nothing if the path and the version are those of the last call, unless that one failed.
   * An answer is dropped if a later call overtakes it.
   * @template T
   * @param {string | null} path Null wants nothing.
   * @param {unknown} version
   * @param {(answer: T) => void} use
   */
  async want(path, version, use) {
    const wanted = JSON.stringify([path, version]);
    if (wanted === this.wanted || this.signal.aborted) return;
    this.wanted = wanted;
    this.reading.abort();
    const { signal } = this.reading = new AbortController();
    try {
      if (path) use(await get(path, signal, patience.long));
      report(this, null);
    } catch (error) {
      if (signal.aborted) return;
      this.wanted = '';
      report(this, error);
    }
  }
}
