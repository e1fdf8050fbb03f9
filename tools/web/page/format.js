// Numbers, times and errors, as people read them.

/** @type {(bytes: number) => string} */
export function size(bytes) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  const count = bytes / 1024 ** power;
  return `${count.toFixed(power > 0 && count < 10 ? 1 : 0)} ${units[power]}`;
}

/** @type {(milliseconds: number) => string} */
export function duration(milliseconds) {
  const seconds = Math.floor(milliseconds / 1000);
  const minutes = Math.floor(seconds / 60);
  if (seconds < 1) return `${Number(milliseconds.toFixed(milliseconds < 10 ? 1 : 0))} ms`;
  if (minutes < 1) return `${(milliseconds / 1000).toFixed(1)} s`;
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @type {(time: string) => number} The browser's clock may be behind the master's. */
export const since = (time) => Math.max(0, Date.now() - Date.parse(time));

/** @type {(time: string) => string} */
export function ago(time) {
  const minutes = Math.floor(since(time) / 60000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return new Date(time).toLocaleDateString(undefined, { dateStyle: 'medium' });
}

/** @type {(text: string) => string} */
export const sentence = (text) => text.replace(/^./, (first) => first.toUpperCase());

/** So that local-2 comes before local-10. */
export const byName = new Intl.Collator('en', { numeric: true }).compare;
