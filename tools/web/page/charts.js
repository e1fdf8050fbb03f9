// Charts of the log rate and the disk's latency, from the differences of the master's counters.
import { h, svg } from './dom.js';
import { duration, size } from './format.js';

const spanMs = 600000;
const [width, height] = [600, 100];

/** @type {Activity[]} */
let samples = [];

/** @type {(sample: Activity & {history?: Activity[]}) => void} */
export function addSamples(sample) {
  samples = (sample.history || samples).filter((old) => !sample.history || sample.uptime_ms - old.uptime_ms > 500);
  // The counters start again with the master.
  const hasRestarted = samples.some((old) => old.uptime_ms >= sample.uptime_ms);
  const kept = samples.filter((old) => !hasRestarted && sample.uptime_ms - old.uptime_ms <= spanMs);
  samples = [...kept, sample];
}

/** @typedef {(before: Activity, after: Activity) => number} Measure NaN if nothing happened. */

/** @type {(title: string, describe: (value: number) => string, measure: Measure) => Content} */
function chart(title, describe, measure) {
  const now = samples[samples.length - 1].uptime_ms;
  const points = samples.slice(1)
    .map((after, index) => ({ age: now - after.uptime_ms, value: measure(samples[index], after) }))
    .filter(({ value }) => !Number.isNaN(value));
  const peak = Math.max(0, ...points.map(({ value }) => value));
  const span = Math.max(10000, now - samples[0].uptime_ms);
  const xs = points.map(({ age }) => width * (1 - age / span));
  const line = points.map(({ value }, index) =>
    `${xs[index]},${height - 1 - (peak && value / peak) * (height - 6)}`);
  const hasPoints = points.length > 0;
  return h('figure', { class: 'card chart' },
    h('figcaption', {}, h('h2', {}, title),
      h('strong', {}, hasPoints ? describe(points[points.length - 1].value) : '–')),
    svg('svg', { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: 'none', 'aria-hidden': 'true' },
      svg('path', { class: 'grid', d: [5, 52, 99].map((y) => `M0 ${y}H${width}`).join('') }),
      hasPoints && [
        svg('polygon', { points: `${xs[0]},${height} ${line.join(' ')} ${xs[xs.length - 1]},${height}` }),
        svg('polyline', { points: [line[0], ...line].join(' ') }),  // A lone point is a dot.
      ]),
    h('p', { class: 'quiet' },
      h('span', {}, span < 120000 ? `last ${Math.round(span / 1000)} s` : `last ${Math.round(span / 60000)} min`),
      h('span', {}, hasPoints ? `peak ${describe(peak)}` : 'none so far')));
}

/** @type {(sum: keyof Activity, count: keyof Activity) => Measure} */
const ratio = (sum, count) => (before, after) =>
  (after[count] > before[count] ? (after[sum] - before[sum]) / (after[count] - before[count]) : NaN);

export function charts() {
  return [
    chart('Log rate', (perMillisecond) => `${size(1000 * perMillisecond)}/s`, ratio('log_bytes', 'uptime_ms')),
    chart('Log sync latency', duration, ratio('sync_ms', 'syncs')),
    chart('Commit latency', duration, ratio('commit_ms', 'commits')),
  ];
}
