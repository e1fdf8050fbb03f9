// Makes and updates elements. Text only ever becomes a text node, so it can't become markup.

/** @typedef {Record<string, string | number | boolean | ((event: Event) => unknown)>} Attributes */

/** @type {(content: Content) => Node[]} */
function nodesOf(content) {
  if (Array.isArray(content)) return content.flatMap(nodesOf);
  if (content === false || content === null) return [];
  return [content instanceof Node ? content : new Text(String(content))];
}

/** @type {<E extends Element>(element: E, attributes: Attributes, content: Content) => E} */
function fill(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') {
      // What it returns is dropped, as false would cancel the event.
      Object.assign(element, { [name]: (/** @type {Event} */ event) => void value(event) });
    } else if (value !== false) {
      element.setAttribute(name, value === true ? '' : String(value));
    }
  }
  for (const node of nodesOf(content)) element.append(node);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function h(tag, attributes = {}, ...content) {
  return fill(document.createElement(tag), attributes, content);
}

/** @type {(tag: string, attributes: Attributes, ...content: Content[]) => SVGElement} */
export function svg(tag, attributes, ...content) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, content);
}

/** @type {(selector: string) => HTMLElement} */
export function find(selector) {
  const element = document.querySelector(selector);
  if (!(element instanceof HTMLElement)) throw new Error(`the page has no ${selector}`);
  return element;
}

/** @type {(node: Node) => string} */
function identity(node) {
  return `${node.nodeName} ${node instanceof HTMLElement && node.dataset.key}`;
}

/** @type {(old: Node, fresh: Node) => void} */
function update(old, fresh) {
  if (old instanceof Element && fresh instanceof Element) {
    for (const name of old.getAttributeNames()) {
      // What the user has unfolded stays so.
      if (!fresh.hasAttribute(name) && name !== 'open') old.removeAttribute(name);
    }
    for (const { name, value } of fresh.attributes) {
      if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    }
    if (old instanceof HTMLElement && fresh instanceof HTMLElement) old.onclick = fresh.onclick;
    render(old, [...fresh.childNodes]);
  } else if (old.nodeValue !== fresh.nodeValue) {
    old.nodeValue = fresh.nodeValue;
  }
}

/**
 * Gives `parent` this content by changing only what differs, so that the focus and the selection
 * outlive a refresh. A `data-key` ties an element to the thing that it shows.
 * @type {(parent: Element, ...content: Content[]) => void}
 */
export function render(parent, ...content) {
  const nodes = nodesOf(content);
  const wanted = new Set(nodes.map(identity));
  for (const old of [...parent.childNodes]) {
    if (!wanted.has(identity(old))) old.remove();
  }
  let next = parent.firstChild;
  for (const node of nodes) {
    if (next && identity(next) === identity(node)) {
      update(next, node);
      next = next.nextSibling;
    } else {
      parent.insertBefore(node, next);
    }
  }
  while (parent.lastChild && parent.childNodes.length > nodes.length) parent.lastChild.remove();
}
