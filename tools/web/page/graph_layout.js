// Where a graph's boxes and edges go: a column for each depth, and a lane for an edge that crosses
// a column, so that it never seems to touch a box there.
/* global BigInt */

/**
 * @typedef {{height: number, needs: number[]}} Box Its needs are indices of other boxes.
 * @typedef {{from: number, to: number, levels: number[]}} Edge Its y in each column, both ends included.
 */

/** Edges meet a box this far below its top. */
const anchor = 19;
const boxGap = 10;
/** More edges than this would be a blot, and slow. */
const segmentLimit = 20000;

/** @type {(boxes: Box[]) => {depths: number[], needs: number[][]}} Drops each need that others imply. */
function reduce(boxes) {
  /** @type {number[]} */
  const depths = [];
  /** @type {number[][]} */
  const needs = [];
  /** @type {bigint[]} */
  const ancestors = [];
  const bits = boxes.map((_, index) => BigInt(1) << BigInt(index));
  /** @param {number} index */
  function visit(index) {
    if (index in depths) return;
    const all = boxes[index].needs;
    all.forEach(visit);
    const implied = all.reduce((set, need) => set | ancestors[need], BigInt(0));
    needs[index] = all.filter((need) => !(implied & bits[need]));
    ancestors[index] = needs[index].reduce((set, need) => set | bits[need], implied);
    depths[index] = 1 + Math.max(-1, ...all.map((need) => depths[need]));
  }
  boxes.forEach((_, index) => visit(index));
  return { depths, needs };
}

/** @type {(boxes: Box[]) => {depths: number[], tops: number[], edges: Edge[], height: number}} */
export function layOut(boxes) {
  const { depths, needs } = reduce(boxes);
  const segments = needs.reduce((sum, own, to) =>
    own.reduce((more, from) => more + depths[to] - depths[from], sum), 0);
  const drawn = segments > segmentLimit ? needs.map(() => []) : needs;
  /** The last column that needs each box. */
  const reach = [...depths];
  drawn.forEach((own, to) => own.forEach((from) => { reach[from] = Math.max(reach[from], depths[to]); }));

  /** @type {number[][]} For each box, the y of its anchor and then of its lane in each later column. */
  const levels = boxes.map(() => []);
  /** @type {(index: number) => number} */
  const latest = (index) => levels[index][levels[index].length - 1];
  let height = 0;
  for (let column = 0, last = Math.max(...depths); column <= last; ++column) {
    const items = boxes.flatMap((box, index) => {
      if (depths[index] < column && column < reach[index]) {
        return [{ index, wish: latest(index), above: 2, below: 2, isLane: 1 }];
      }
      if (depths[index] !== column) return [];
      const wish = drawn[index].length > 0 ? Math.min(...drawn[index].map(latest)) : 0;
      return [{ index, wish, above: anchor, below: box.height - anchor, isLane: 0 }];
    }).sort((one, other) => one.wish - other.wish || one.isLane - other.isLane);
    let free = 0;
    for (const { index, wish, above, below } of items) {
      levels[index].push(Math.max(wish, free + above));
      height = Math.max(height, latest(index) + below);
      free = latest(index) + below + boxGap;
    }
  }
  const edges = drawn.flatMap((own, to) => own.map((from) =>
    ({ from, to, levels: [...levels[from].slice(0, depths[to] - depths[from]), levels[to][0]] })));
  return { depths, tops: levels.map(([level]) => level - anchor), edges, height };
}
