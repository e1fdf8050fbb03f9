// The artifacts of a build, or of one of its stages, each a download. Pages among them can be viewed.
import { buildPath, download, post } from './api.js';
import { h } from './dom.js';
import { size } from './format.js';
import { Latest } from './latest.js';
import { action } from './live.js';
import { card } from './widgets.js';

const shownLimit = 200;
const frontPageLimit = 10;

/** @type {(build: Build) => string} */
const listPath = (build) => `${buildPath(build.job, build.number)}/artifacts`;

/** @type {(build: Build, artifact: Artifact, label: string) => Content} */
function viewButton(build, { path, escaped_path: escaped, stage }, label) {
  const onclick = action(`Viewing ${path}`, async () => {
    /** @type {{url: string}} */
    const { url } = await post(`${buildPath(build.job, build.number)}/views`, { stage });
    open(url + escaped.replace(/%2F/g, '/'), '_blank', 'noopener');
  });
  return h('button', { 'aria-label': `View ${path}`, onclick }, label);
}

/** @type {(build: Build, artifact: Artifact) => Content} */
function itemOf(build, artifact) {
  const { path, escaped_path: escaped, stage, size: bytes } = artifact;
  const query = build.pipeline ? `?stage=${encodeURIComponent(stage)}` : '';
  const save = action(`Saving ${path}`,
    () => download(`${listPath(build)}/${escaped}${query}`, path.replace(/.*\//s, '')));
  return h('li', { 'data-key': escaped + query }, h('button', { title: path, onclick: save }, path),
    h('span', { class: 'quiet' }, /\.html?$/i.test(path) && [viewButton(build, artifact, 'View'), ' '], size(bytes)));
}

/** @type {(pages: Artifact[]) => Artifact[]} Those that aren't below another of them. */
function frontPagesOf(pages) {
  /** @type {(page: Artifact) => string} */
  const folderOf = ({ stage, path }) => `${stage}/${path.replace(/index\.html$/, '')}`;
  return pages.filter((page) => !pages.some((other) => other !== page && folderOf(page).startsWith(folderOf(other))));
}

export class Artifacts {
  /** @param {AbortSignal} signal @param {() => void} onLoad */
  constructor(signal, onLoad) {
    this.latest = new Latest(signal);
    this.latestPages = new Latest(signal);
    this.onLoad = onLoad;
    /** @type {Artifact[]} */
    this.frontPages = [];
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
    const pagesPath = `${listPath(build)}?${query.replace(/^limit=\d+/, 'limit=1000')}&ending=/index.html`;
    this.latestPages.want(ended > 0 ? pagesPath : null, ended, (/** @type {Artifact[]} */ pages) => {
      this.frontPages = frontPagesOf(pages).slice(0, frontPageLimit);
      this.onLoad();
    });
    const reports = this.frontPages.filter((each) => !stage || each.stage === stage.name);
    const shown = this.list.filter((each) => !stage || each.stage === stage.name).slice(0, shownLimit);
    return shown.length > 0 && card('Artifacts',
      h('ul', { class: 'artifacts reports' },
        reports.map((page) => h('li', {}, viewButton(build, page, `View ${page.path}`)))),
      h('ul', { class: 'artifacts' }, shown.map((each, index) => [
        build.pipeline && !stage && (index === 0 || each.stage !== shown[index - 1].stage) &&
          h('li', { class: 'quiet' }, each.stage),
        itemOf(build, each),
      ])),
      this.list.length > shownLimit && h('p', { class: 'quiet' },
        'For the rest: ', h('code', {}, `drover artifacts ${build.job} ${build.number}`)));
  }
}
