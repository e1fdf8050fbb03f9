// The stretch of a log that the page holds. It grows at either end and forgets the other, so a log of
// any size costs the same. It knows nothing of scrolling.
import { readBytes } from './api.js';
import { joinRows, linesOf, rowsOf, sizeOf } from './log_rows.js';

const pieceBytes = 64 * 1024;
const pieceRows = 300;
const rowLimit = 1200;
const byteLimit = 512 * 1024;

/** @typedef {import('./log_rows.js').Row} Row */

/** @type {(source: LogSource, part: string, ...more: string[]) => string} */
export const pathOf = (source, part, ...more) => `${source.path}/${part}?${[...source.query, ...more].join('&')}`;

export class LogStretch {
  /** @param {number} offset @param {Set<number>} folded The numbers of steps. */
  constructor(offset, folded) {
    this.folded = folded;
    this.start = offset;
    this.end = offset;
    /** @type {Row[]} */
    this.rows = [];
    /** How many reads of earlier bytes in a row have added no row. */
    this.idleReads = 0;
  }

  /** @param {LogSource} source @param {AbortSignal} signal */
  async readLater(source, signal) {
    const fold = source.steps.find((step) => step.from === this.end && this.folded.has(step.number));
    if (fold && fold.to > this.end) {
      this.end = fold.to;
      return;
    }
    const last = this.rows[this.rows.length - 1];
    const { resume: from, style } = last && last.to === this.end ? last : { resume: this.end, style: {} };
    const edges = source.steps.map((step) => step.from).filter((edge) => edge > this.end);
    const to = Math.min(this.end + pieceBytes, source.bytes, ...edges);
    const rows = rowsOf((await this.read(source, from, to, signal)).slice(0, pieceRows), from, style);
    this.rows = joinRows(this.rows, rows);
    this.end = rows[rows.length - 1].to;
  }

  /** @param {LogSource} source @param {AbortSignal} signal */
  async readEarlier(source, signal) {
    const fold = source.steps.find((step) => step.to === this.start && this.folded.has(step.number));
    if (fold && fold.from < this.start) {
      this.start = fold.from;
      return;
    }
    const edge = Math.max(0, ...source.steps.map((step) => step.to).filter((end) => end < this.start));
    const from = Math.max(edge, this.start - pieceBytes);
    const all = await this.read(source, from, this.start, signal);
    const lines = all.slice(from > edge && all.length > 1 ? 1 : 0).slice(-pieceRows);  // The first may be a part.
    const start = this.start - lines.reduce((sum, line) => sum + sizeOf(line), 0);
    const rows = rowsOf(lines, start, {});
    const last = rows[rows.length - 1];
    if (this.rows.length > 0) last.to = this.start;
    else if (this.end === this.start) this.end = last.to;
    const joined = joinRows(rows, this.rows);
    this.idleReads = joined.length > this.rows.length ? 0 : this.idleReads + 1;
    this.rows = joined;
    this.start = start;
  }

  /** @param {(row: Row) => boolean} isFar Whether the user won't miss it. */
  trim(isFar) {
    let bytes = this.rows.reduce((sum, row) => sum + Math.min(pieceBytes, row.to - row.from), 0);
    /** @type {(row: Row) => boolean} */
    const goes = (row) => {
      const isSpare = (this.rows.length > rowLimit || bytes > byteLimit) && this.rows.length > 1 && isFar(row);
      bytes -= isSpare ? Math.min(pieceBytes, row.to - row.from) : 0;
      return isSpare;
    };
    while (goes(this.rows[0])) this.start = /** @type {Row} */ (this.rows.shift()).to;
    while (goes(this.rows[this.rows.length - 1])) this.end = /** @type {Row} */ (this.rows.pop()).from;
  }

  /** @private @param {LogSource} source @param {number} from @param {number} to @param {AbortSignal} signal */
  async read(source, from, to, signal) {
    const lines = linesOf(await readBytes(pathOf(source, 'log', `from=${from}`, `to=${to}`, 'timestamps=1'), signal));
    if (lines.reduce((sum, line) => sum + sizeOf(line), 0) < to - from) {
      throw new Error('a part of the log is on its way back from the agent');
    }
    return lines;
  }
}
