// What Back and a reload bring back of a view: its settings, in the address, and how far it was scrolled.

/** @type {(name: string) => string} */
export const setting = (name) => new URLSearchParams(location.search).get(name) || '';

/** @type {(values: Record<string, string | number | null>) => string} An empty value takes its name out. */
export function addressWith(values) {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(values)) {
    if (value === null || value === '') url.searchParams.delete(name);
    else url.searchParams.set(name, String(value));
  }
  return url.pathname + url.search;
}

/** @type {(address: string) => void} */
export const replaceAddress = (address) => history.replaceState(history.state, '', address);

export function rememberScroll() {
  history.replaceState({ scrolled: scrollY }, '');
}

/** @type {(main: HTMLElement, signal: AbortSignal) => void} As the content comes, unless the user is quicker. */
export function restoreScroll(main, signal) {
  const wanted = (history.state && history.state.scrolled) || 0;
  const watcher = new ResizeObserver(() => {
    scrollTo(0, wanted);
    if (scrollY >= wanted - 1) watcher.disconnect();
  });
  watcher.observe(main);
  for (const name of ['wheel', 'pointerdown', 'keydown']) {
    addEventListener(name, () => watcher.disconnect(), { once: true, signal });
  }
  signal.addEventListener('abort', () => watcher.disconnect());
}
