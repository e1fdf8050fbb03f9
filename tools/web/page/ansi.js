// Turns a terminal's output into styled text. Colours and emphasis are kept, a carriage return
// starts its line again, and every other control sequence is dropped.

/** @typedef {'color' | 'backgroundColor' | 'fontWeight' | 'fontStyle' | 'opacity' | 'textDecoration'} Property */
/** @typedef {Partial<Record<Property, string>>} Style */
/** @typedef {{text: string, style: Style}} Run */

/* eslint-disable no-control-regex */
const controls = new RegExp([
  /\x1b\[([\d;:]*)m/,  // A style.
  /\x1b\[[0-?]*[ -/]*[@-~]?/,  // Moving the cursor, erasing and the like.
  /\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?/,  // A window's title, or a link.
  /\x1b[ -/]*[0-~]?/,
  /[\x00-\x08\x0b-\x1f\x7f-\x9f]/,
  /\n/,
].map((pattern) => pattern.source).join('|'), 'g');
/* eslint-enable no-control-regex */

/** @type {Record<number, Style>} */
const switches = {
  1: { fontWeight: 'bold' },
  2: { opacity: '0.7' },
  3: { fontStyle: 'italic' },
  4: { textDecoration: 'underline' },
  22: { fontWeight: '', opacity: '' },
  23: { fontStyle: '' },
  24: { textDecoration: '' },
  39: { color: '' },
  49: { backgroundColor: '' },
};

/** @type {(index: number) => string} One of xterm's 256 colours. The first 16 are the theme's. */
function paletteColour(index) {
  if (index < 16) return `var(--ansi-${index})`;
  const levels = index >= 232
    ? Array(3).fill(8 + 10 * (index - 232))
    : [36, 6, 1].map((unit) => [0, 95, 135, 175, 215, 255][Math.floor((index - 16) / unit) % 6]);
  return `rgb(${levels.join()})`;
}

/** @type {(before: Style, parameters: string) => Style} */
function restyle(before, parameters) {
  const codes = parameters.replace('::', ':').split(/[;:]/).map(Number);
  const take = () => codes.shift() || 0;
  let style = { ...before };
  while (codes.length > 0) {
    const code = take();
    const [tens, units] = [Math.floor(code / 10), code % 10];
    const layer = tens === 3 || tens === 9 ? 'color' : 'backgroundColor';
    if (code === 0) {
      style = {};
    } else if (code === 38 || code === 48) {
      style[layer] = take() === 5 ? paletteColour(take()) : `rgb(${take()},${take()},${take()})`;
    } else if ([3, 4, 9, 10].includes(tens) && units < 8) {
      style[layer] = paletteColour(units + (tens >= 9 ? 8 : 0));
    } else {
      Object.assign(style, switches[code]);
    }
  }
  return style;
}

/** @type {(text: string, style: Style) => {runs: Run[], style: Style}} With the style at its end. */
export function parse(text, style) {
  /** @type {Run[]} */
  const runs = [];
  let [position, lineStart, hasReturned] = [0, 0, false];

  /** @param {number} end */
  function takeText(end) {
    if (end === position) return;
    if (hasReturned) runs.length = lineStart;
    hasReturned = false;
    runs.push({ text: text.slice(position, end), style });
  }
  for (const match of text.matchAll(controls)) {
    const [sequence, parameters] = match;
    takeText(match.index || 0);
    position = (match.index || 0) + sequence.length;
    if (parameters !== undefined) {
      style = restyle(style, parameters);
    } else if (sequence === '\r') {
      hasReturned = true;
    } else if (sequence === '\n') {
      lineStart = runs.push({ text: '\n', style });
      hasReturned = false;
    }
  }
  takeText(text.length);
  return { runs, style };
}
