// The artifacts of a build, or of one of its stages, each a download.
import { buildPath, download } from './api.js';
import { h } from './dom.js';
import { size } from './format.js';
import { Latest } from './latest.js';
import { action } from './live.js';
import { card } from './widgets.js';

const shownLimit = 200;

/** @type {(build: Build) => string} */
const listPath = (build) => `${buildPath(build.job, build.number)}/artifacts`;

/** @type {(build: Build, artifact: Artifact) => Content} */
function itemOf(build, { path, escaped_path: escaped, stage, size: bytes }) {
  const query = build.pipeline ? `?stage=${encodeURIComponent(stage)}` : '';
  const save = action(() => download(`${listPath(build)}/${escaped}${query}`, path.replace(/.*\//s, '')));
  return h('li', { 'data-key': escaped + query },
    h('button', { title: path, onclick: save }, path), h('span', { class: 'quiet' }, size(bytes)));
}

export class Artifacts {
  /** @param {AbortSignal} signal @param {() => void} onLoad */
  constructor(signal, onLoad) {
    this.latest = new Latest(signal);
    this.onLoad = onLoad;
    /** @type {Artifact[]} One more than is shown. */
    this.list = [];
  }

  /** @param {Build} build @param {Stage | undefined} stage @returns {Content} */
  card(build, stage) {
    const ended = (stage ? [stage] : build.stages).filter((each) => each.state === 'finished').length;
    const query = `limit=${shownLimit + 1}${stage ? `&stage=${encodeURIComponent(stage.name)}` : ''}`;
    this.latest.want(ended > 0 ? `${listPath(build)}?${query}` : null, ended, (/** @type {Artifact[]} */ list) => {
      this.list = list;
      this.onLoad();
    });
    const shown = this.list.filter((each) => !stage || each.stage === stage.name).slice(0, shownLimit);
    return shown.length > 0 && card('Artifacts',
      h('ul', { class: 'artifacts' }, shown.map((each, index) => [
        build.pipeline && !stage && (index === 0 || each.stage !== shown[index - 1].stage) &&
          h('li', { class: 'quiet' }, each.stage),
        itemOf(build, each),
      ])),
      this.list.length > shownLimit && h('p', { class: 'quiet' },
        'For the rest: ', h('code', {}, `drover artifacts ${build.job} ${build.number}`)));
  }
}
