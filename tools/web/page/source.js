// What a job and its builds have to do with their repository.
import { h } from './dom.js';
import { sentence } from './format.js';
import { card, facts, moment, refLink, warning } from './widgets.js';

const shownLimit = 20;

/** @type {(commit: string) => Content} */
const shortId = (commit) => h('code', { title: commit }, commit.slice(0, 10));

/** @type {(job: DefinedJob) => Content} */
export function repositoryCard({ repository }) {
  if (!repository) return null;
  const { url, seen_at: seen, trouble, note, webhook } = repository;
  return [
    warning(trouble && `The repository can’t be followed: ${trouble}`),
    card('Repository', facts([
      ['URL', url], ['Last seen', seen ? moment(seen) : 'not yet'],
      ['Last webhook', webhook && [moment(webhook.at), `: ${webhook.outcome}`]],
      ['Not built', note && sentence(note)],
    ])),
  ];
}

/** @type {(build: Build) => Content} */
export function sourceCard(build) {
  const { source, changes } = build;
  return source && card('Source',
    facts([['Ref', refLink(build)], ['Commit', shortId(source.commit)], ['Into', source.target]]),
    changes.length > 0 && h('ul', { class: 'changes' },
      changes.slice(0, shownLimit).map(({ commit, author, subject }) =>
        h('li', {}, subject, h('div', { class: 'quiet' }, shortId(commit), ` ${author}`))),
      changes.length > shownLimit && h('li', { class: 'quiet' }, `and ${changes.length - shownLimit} more`)));
}
