// A job's tests over its builds: a bar for each, which leads to that build.
import { h, svg } from './dom.js';
import { buildUrl } from './navigation.js';
import { testCounts } from './widgets.js';

const height = 100;
/** One failure among thousands must still show. */
const thinnest = 4;
const fewestSlots = 20;

/** @type {(builds: Build[]) => Content} The builds come newest first. */
export function testTrend(builds) {
  const tested = builds.flatMap((build) => (build.tests ? [{ build, tests: build.tests }] : [])).reverse();
  if (tested.length === 0) return false;
  const peak = Math.max(...tested.map(({ tests }) => tests.total));
  const slots = Math.max(fewestSlots, tested.length);
  const bars = tested.map(({ build, tests }, index) => {
    const x = slots - tested.length + index;
    const label = `#${build.number}: ${tests.failed} failed, ${tests.passed} passed, ${tests.skipped} skipped`;
    let y = height;
    const parts = /** @type {const} */ (['failed', 'passed', 'skipped']).map((result) => {
      const tall = tests[result] && Math.max(thinnest, (height - 2 * thinnest) * tests[result] / peak);
      y -= tall;
      return tall > 0 && svg('rect', { 'data-state': result, x: x + 0.12, width: 0.76, y, height: tall });
    });
    // The history below has the same links for the keyboard.
    return svg('a', { href: buildUrl(build), tabindex: -1, 'aria-label': label }, svg('title', {}, label), parts);
  });
  const [first, last] = [tested[0], tested[tested.length - 1]];
  return h('figure', { class: 'card chart trend' },
    h('figcaption', {}, h('h2', {}, 'Tests'), h('div', { class: 'summary' }, testCounts(last.tests))),
    svg('svg', { viewBox: `0 0 ${slots} ${height}`, preserveAspectRatio: 'none' },
      svg('path', { class: 'grid', d: [2 * thinnest, height].map((y) => `M0 ${y}H${slots}`).join('') }), bars),
    h('p', { class: 'quiet' }, h('span', {}, `peak ${peak.toLocaleString()} tests`),
      h('span', {}, `#${first.build.number}`, first !== last && ` to #${last.build.number}`)));
}
