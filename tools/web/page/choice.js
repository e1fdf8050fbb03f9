// The stage and attempt that a build's page shows. They live in its address, so each is a link.
import { h } from './dom.js';
import { buildUrl, isPlainClick } from './navigation.js';
import { firstAtFault } from './stages.js';

export class Choice {
  /** @param {Build} build @param {() => void} onChange */
  constructor(build, onChange) {
    const query = new URLSearchParams(location.search);
    this.base = buildUrl(build);
    this.onChange = onChange;
    const [named, atFault] = [query.get('stage'), firstAtFault(build.stages)];
    /** Empty for the whole build. */
    this.stage = (build.pipeline && (named === null && atFault ? atFault.name : named)) || '';
    /** Null for whichever is the last. */
    this.attempt = Number(query.get('attempt')) || null;
  }

  /**
   * A link that changes the choice without leaving the view.
   * @param {{stage: string, attempt?: number}} target
   * @param {import('./dom.js').Attributes} attributes
   * @param {Content[]} content
   */
  link({ stage, attempt }, attributes, ...content) {
    const href = `${this.base}?stage=${encodeURIComponent(stage)}${attempt ? `&attempt=${attempt}` : ''}`;
    /** @param {Event} event */
    const onclick = (event) => {
      if (!isPlainClick(/** @type {MouseEvent} */ (event))) return;
      event.preventDefault();
      if (new URL(href, location.href).href !== location.href) history.pushState(null, '', href);
      Object.assign(this, { stage, attempt: attempt || null });
      this.onChange();
    };
    return h('a', { href, onclick, ...attributes }, content);
  }
}
