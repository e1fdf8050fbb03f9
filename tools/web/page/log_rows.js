// Cuts a piece of a log into rows. A row is a line, or a part of a very long one.
import { parse } from './ansi.js';
import { h } from './dom.js';

const [newline, carriageReturn, space] = [10, 13, 32];
/** An unfinished line that is longer than this goes on in another row. */
const rowBytes = 16 * 1024;
const decoder = new TextDecoder();

/** @typedef {import('./ansi.js').Style} Style */

/**
 * @typedef {object} Row
 * @property {number} from
 * @property {number} to
 * @property {number} resume Where to read on. An unfinished line is read again, from its last return.
 * @property {boolean} isWhole It ends with its line's end.
 * @property {boolean} overwrites A return in it has wiped out what came before in its line.
 * @property {Style} style At `resume`.
 * @property {HTMLElement} element
 */

/** @type {(byte: number) => boolean} */
const isInsideCharacter = (byte) => (byte & 0xc0) === 0x80;

/** @type {(text: Uint8Array) => number} The last return that text follows, or -1. */
function lastReturnIn(text) {
  let end = text.length;
  while (end > 0 && [newline, carriageReturn].includes(text[end - 1])) end -= 1;
  return end === 0 ? -1 : text.lastIndexOf(carriageReturn, end - 1);
}

/** @type {(text: Uint8Array) => Uint8Array} Without a last character that may be incomplete. */
function wholeCharacters(text) {
  let end = text.length - 1;
  while (end > text.length - 4 && isInsideCharacter(text[end])) end -= 1;
  return text[end] < 0x80 ? text : text.subarray(0, end);
}

/** @type {(stamp: string, runs: import('./ansi.js').Run[]) => HTMLElement} */
function elementOf(stamp, runs) {
  const element = h('div', { class: 'row' }, h('i', { 'data-stamp': stamp, title: 'Link to this line' }));
  for (const { text, style } of runs) Object.assign(element.appendChild(h('span', {}, text)).style, style);
  return element;
}

/** @type {(line: Uint8Array, from: number, style: Style) => Row} The line begins with its stamp. */
function rowOf(line, from, style) {
  const stampSize = line.indexOf(space) + 1;
  const isWhole = line[line.length - 1] === newline;
  const all = line.subarray(stampSize);
  const restart = lastReturnIn(all);
  const isOpen = !isWhole && all.length - restart < rowBytes;
  const text = isWhole || isOpen ? all : wholeCharacters(all);
  const first = text.subarray(0, 4).findIndex((byte) => !isInsideCharacter(byte));
  const parsed = parse(new TextDecoder().decode(text.subarray(Math.max(0, first)), { stream: isOpen }), style);
  return {
    from, isWhole,
    to: from + text.length,
    resume: from + (isOpen ? Math.max(0, restart) : text.length),
    overwrites: restart >= 0,
    style: isOpen && restart < 0 ? style : parsed.style,
    element: elementOf(decoder.decode(line.subarray(1, stampSize - 2)), parsed.runs),
  };
}

/** @type {(bytes: Uint8Array) => Uint8Array[]} */
export function linesOf(bytes) {
  const lines = [];
  for (let start = 0; start < bytes.length;) {
    const end = bytes.indexOf(newline, start) + 1 || bytes.length;
    lines.push(bytes.subarray(start, end));
    start = end;
  }
  return lines;
}

/** @type {(line: Uint8Array) => number} In the log, and so without its stamp. */
export const sizeOf = (line) => line.length - line.indexOf(space) - 1;

/** @type {(lines: Uint8Array[], from: number, style: Style) => Row[]} */
export function rowsOf(lines, from, style) {
  /** @type {Row[]} */
  const rows = [];
  for (const line of lines) {
    const last = rows[rows.length - 1];
    rows.push(last ? rowOf(line, last.to, last.style) : rowOf(line, from, style));
  }
  return rows;
}

/** @type {(earlier: Row[], later: Row[]) => Row[]} Rows that are read again, or overwritten, go. */
export function joinRows(earlier, later) {
  const [next] = later;
  const kept = [...earlier];
  /** @type {(row: Row) => boolean} */
  const givesWay = (row) => !row.isWhole && row.to >= next.from && (next.overwrites || row.to > next.from);
  while (next && kept.length > 0 && givesWay(kept[kept.length - 1])) {
    next.from = /** @type {Row} */ (kept.pop()).from;
  }
  return [...kept, ...later];
}
