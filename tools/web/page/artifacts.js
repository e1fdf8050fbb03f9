// A finished build's artifacts, each a download.
import { buildPath, download, get } from './api.js';
import { h } from './dom.js';
import { size } from './format.js';
import { action } from './live.js';
import { card } from './widgets.js';

const shownLimit = 200;

/** @type {(build: Build) => string} */
const listPath = (build) => `${buildPath(build.job, build.number)}/artifacts`;

/** @type {(build: Build, signal: AbortSignal) => Promise<Artifact[]>} One more than is shown. */
export const getArtifacts = (build, signal) => get(`${listPath(build)}?limit=${shownLimit + 1}`, signal);

/** @type {(build: Build, artifact: Artifact) => Content} */
function itemOf(build, { path, escaped_path: escaped, size: bytes }) {
  const save = action(() => download(`${listPath(build)}/${escaped}`, path.replace(/.*\//s, '')));
  return h('li', { 'data-key': escaped },
    h('button', { title: path, onclick: save }, path), h('span', { class: 'quiet' }, size(bytes)));
}

/** @type {(build: Build, artifacts: Artifact[]) => Content} */
export function artifactCard(build, artifacts) {
  return artifacts.length > 0 && card('Artifacts',
    h('ul', { class: 'artifacts' }, artifacts.slice(0, shownLimit).map((each) => itemOf(build, each))),
    artifacts.length > shownLimit && h('p', { class: 'quiet' },
      'For the rest: ', h('code', {}, `drover artifacts ${build.job} ${build.number}`)));
}
