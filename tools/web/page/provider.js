// Signing in with the master's OpenID Connect provider: there, and back to /signed-in.
import { exchange, jsonIn, keepToken, patience } from './api.js';
import { h, render } from './dom.js';
import { sentence } from './format.js';
import { replaceAddress, setting } from './memory.js';
import { prefix } from './navigation.js';

const pendingKey = 'drover-sign-in';

/** @type {(path: string, body: object) => Promise<any>} */
const ask = (path, body) =>
  exchange(`/api/v1${path}`, { method: 'POST', body: JSON.stringify(body) }, patience.long).then(jsonIn);

/** @type {(beyondThisTab: boolean) => Promise<void>} Only this tab has the ticket that makes the code good. */
export async function goToProvider(beyondThisTab) {
  const { url, state, ticket } = await ask('/sign-in', {});
  sessionStorage.setItem(pendingKey, JSON.stringify({ state, ticket, beyondThisTab, address: location.href }));
  location.assign(url);
}

export const isBackFromProvider = () => location.pathname === `${prefix}/signed-in`;

/** @type {(state: string, code: string) => Promise<void>} */
async function finish(state, code) {
  const pending = JSON.parse(sessionStorage.getItem(pendingKey) || '{}');
  sessionStorage.removeItem(pendingKey);
  if (pending.state !== state) throw new Error('this sign-in was not begun in this tab');
  keepToken((await ask('/session', { ticket: pending.ticket, code })).token, pending.beyondThisTab);
  replaceAddress(pending.address);
  dispatchEvent(new Event('popstate'));
}

/** @type {View} */
export function signedInView(main) {
  const [state, code, refusal] = [setting('state'), setting('code'), setting('error_description') || setting('error')];
  replaceAddress(location.pathname);  // The history needn't have the code.
  const card = h('div', { class: 'card sign-in' }, h('h1', {}, 'Signing in'));
  main.append(card);
  /** @type {(why: string) => void} */
  const fail = (why) =>
    render(card, h('h1', {}, 'Not signed in'), h('p', {}, why), h('a', { href: `${prefix}/` }, 'Try again'));
  if (refusal) {
    fail(`The provider says: ${refusal}`);
  } else if (state.startsWith('terminal.')) {
    render(card, h('h1', {}, 'Your code'), h('p', {}, h('code', { class: 'secret' }, code)),
      h('p', {}, 'Paste it into the ', h('code', {}, 'drover login'),
        ' that you have just started yourself. Whoever else asks for it wants to sign in as you.'));
  } else {
    finish(state, code).catch((error) => fail(sentence(error.message)));
  }
}
