// Charts of the log rate and the sync latency, from the differences of the master's counters.
import { h, svg } from './dom.js';
import { duration, size } from './format.js';

const spanMs = 120000;
const [width, height] = [600, 100];

/** @type {Activity[]} */
let samples = [];

/** @type {(sample: Activity) => void} */
export function addSample(sample) {
  // The counters start again with the master.
  const hasRestarted = samples.some((old) => old.uptime_ms >= sample.uptime_ms);
  const kept = samples.filter((old) => !hasRestarted && sample.uptime_ms - old.uptime_ms <= spanMs);
  samples = [...kept, sample];
}

/**
 * @param {string} title
 * @param {(value: number) => string} describe
 * @param {(before: Activity, after: Activity) => number} measure NaN if nothing happened.
 */
function chart(title, describe, measure) {
  const now = samples[samples.length - 1].uptime_ms;
  const points = samples.slice(1)
    .map((after, index) => ({ age: now - after.uptime_ms, value: measure(samples[index], after) }))
    .filter(({ value }) => !Number.isNaN(value));
  const peak = Math.max(0, ...points.map(({ value }) => value));
  const span = Math.max(10000, now - samples[0].uptime_ms);
  const xs = points.map(({ age }) => width * (1 - age / span));
  const line = points.map(({ value }, index) =>
    `${xs[index]},${height - 1 - (peak && value / peak) * (height - 6)}`).join(' ');
  const hasPoints = points.length > 0;
  return h('figure', { class: 'card chart' },
    h('figcaption', {}, h('h2', {}, title),
      h('strong', {}, hasPoints ? describe(points[points.length - 1].value) : '–')),
    svg('svg', { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: 'none', 'aria-hidden': 'true' },
      svg('path', { class: 'grid', d: [5, 52, 99].map((y) => `M0 ${y}H${width}`).join('') }),
      hasPoints && [
        svg('polygon', { points: `${xs[0]},${height} ${line} ${xs[xs.length - 1]},${height}` }),
        svg('polyline', { points: line }),
      ]),
    h('p', { class: 'quiet' }, h('span', {}, `last ${Math.round(span / 1000)} s`),
      h('span', {}, hasPoints ? `peak ${describe(peak)}` : 'none so far')));
}

export function charts() {
  return [
    chart('Log rate', (rate) => `${size(rate)}/s`, (before, after) =>
      1000 * (after.log_bytes - before.log_bytes) / (after.uptime_ms - before.uptime_ms)),
    chart('Sync latency', duration, (before, after) =>
      (after.syncs > before.syncs ? (after.sync_ms - before.sync_ms) / (after.syncs - before.syncs) : NaN)),
  ];
}
