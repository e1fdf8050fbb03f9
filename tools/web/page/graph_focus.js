// Brings a graph's stages into view, and moves between them with the arrow keys.

/** @type {(graph: HTMLElement, link: HTMLElement) => void} Scrolls the graph, but never the page. */
export function reveal(graph, link) {
  for (const area of [link.closest('.rows'), graph]) {
    if (!area) continue;
    const [inner, outer] = [link.getBoundingClientRect(), area.getBoundingClientRect()];
    if (inner.left < outer.left || inner.right > outer.right) {
      area.scrollLeft += inner.left - outer.left - (outer.width - inner.width) / 2;
    }
    if (inner.top < outer.top || inner.bottom > outer.bottom) {
      area.scrollTop += inner.top - outer.top - (outer.height - inner.height) / 2;
    }
  }
}

/** @typedef {{element: HTMLElement, left: number, top: number}} Place */

/** @type {(boxes: Place[], here: Place, direction: number) => HTMLElement | null} The nearest in the next column. */
function beside(boxes, here, direction) {
  const [nearest] = boxes.filter(({ left }) => direction * (left - here.left) > 0).sort((one, other) =>
    direction * (one.left - other.left) || Math.abs(one.top - here.top) - Math.abs(other.top - here.top));
  return nearest ? nearest.element.querySelector('a') : null;
}

/** @type {(graph: HTMLElement, boxes: Place[], event: KeyboardEvent) => void} */
export function moveFocus(graph, boxes, event) {
  const links = [...graph.querySelectorAll('a')];
  const at = links.findIndex((link) => link === event.target);
  const here = boxes.find(({ element }) => element.contains(links[at]));
  if (!here || event.altKey || event.ctrlKey || event.metaKey) return;
  /** @type {Record<string, HTMLElement | null>} */
  const targets = {
    ArrowUp: links[at - 1], ArrowDown: links[at + 1], Home: links[0], End: links[links.length - 1],
    ArrowLeft: beside(boxes, here, -1), ArrowRight: beside(boxes, here, 1),
  };
  const target = targets[event.key];
  if (event.key in targets) event.preventDefault();
  if (target) target.focus();
}
