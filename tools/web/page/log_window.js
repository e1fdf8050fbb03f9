// A stretch of a log as elements. It forgets its oldest lines, so a log of any size costs the same.
import { parse } from './ansi.js';
import { h } from './dom.js';

export const windowBytes = 128 * 1024;
const blockBytes = 16 * 1024;
const blockLimit = 2000;
const newline = 10;

/** @type {(runs: import('./ansi.js').Run[]) => HTMLElement} */
function blockOf(runs) {
  const block = h('div');
  let text = '';
  runs.forEach((run, index) => {
    text += run.text;
    if (index + 1 < runs.length && runs[index + 1].style === run.style) return;
    Object.assign(block.appendChild(h('span', {}, text)).style, run.style);
    text = '';
  });
  return block;
}

export class LogWindow {
  /**
   * @param {HTMLElement} element
   * @param {number} from
   * @param {boolean} mayBeMidLine Whether to begin with the next line, if one is near.
   */
  constructor(element, from, mayBeMidLine) {
    this.element = element;
    this.mayBeMidLine = mayBeMidLine;
    /** @type {number[]} The offset of each block of whole lines, and then of the open line. */
    this.offsets = [from];
    this.openLine = new Uint8Array();
    this.decoder = new TextDecoder();
    /** @type {import('./ansi.js').Style} */
    this.style = {};
    element.replaceChildren(h('div'));
  }

  get start() { return this.offsets[0]; }

  get openLineStart() { return this.offsets[this.offsets.length - 1]; }

  get end() { return this.openLineStart + this.openLine.length; }

  /** @param {Uint8Array} bytes */
  append(bytes) {
    let rest = new Uint8Array(this.openLine.length + bytes.length);
    rest.set(this.openLine);
    rest.set(bytes, this.openLine.length);
    if (this.mayBeMidLine) {
      const skipped = rest.subarray(0, blockBytes).indexOf(newline) + 1;
      this.mayBeMidLine = false;
      this.offsets[0] += skipped;
      rest = rest.subarray(skipped);
    }
    /** @type {Element} */ (this.element.lastElementChild).remove();
    for (;;) {
      const whole = rest.subarray(0, blockBytes).lastIndexOf(newline) + 1;
      if (whole === 0 && rest.length < blockBytes) break;
      this.addBlock(rest.subarray(0, whole || blockBytes));
      rest = rest.subarray(whole || blockBytes);
    }
    this.openLine = rest.slice();
    this.element.append(blockOf(parse(new TextDecoder().decode(rest, { stream: true }), this.style).runs));
  }

  /** @private @param {Uint8Array} bytes */
  addBlock(bytes) {
    const { runs, style } = parse(this.decoder.decode(bytes, { stream: true }), this.style);
    this.style = style;
    this.element.append(blockOf(runs));
    this.offsets.push(this.openLineStart + bytes.length);
    while (this.offsets.length > blockLimit || this.openLineStart - this.offsets[1] >= windowBytes) {
      this.offsets.shift();
      this.element.children[0].remove();
    }
  }
}
