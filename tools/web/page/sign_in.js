// Offers the master's provider, if it has one. Or asks for a token, and keeps it once the master has accepted it.
import { exchange, get, keepToken, patience } from './api.js';
import { h, render } from './dom.js';
import { action, report } from './live.js';
import { goToProvider } from './provider.js';

/** @type {View} */
export function signInView(main, signal) {
  const token = h('input', { type: 'password', name: 'token', required: true, autocomplete: 'off' });
  const stay = h('input', { type: 'checkbox' });
  const signIn = async () => {
    const text = token.value.trim();
    if (!/^[!-~]+$/.test(text)) throw new Error('that is not a token; paste it again');
    await exchange('/api/v1/caller', {}, patience.usual, text).catch((error) => {
      throw error.status === 403 ? new Error('that token is for agents to join with; people need another role') : error;
    });
    keepToken(text, stay.checked);
    dispatchEvent(new Event('popstate'));
  };
  const submit = h('button', { class: 'primary' }, 'Sign in');
  const offer = h('div');
  main.append(h('form', { class: 'card sign-in', onsubmit: action('Signing in', signIn) },
    h('h1', {}, 'Sign in'),
    offer,
    h('label', {}, 'Token', token),
    h('label', { class: 'choice' }, stay, 'Stay signed in on this browser'),
    submit,
    h('p', { class: 'quiet' }, 'An admin makes a token with ',
      h('code', {}, 'drover tokens create --role user'))));
  token.focus();
  get('/sign-in', signal).then(({ provider }) => {
    if (!provider) return;
    const onclick = action('Signing in', () => goToProvider(stay.checked));
    render(offer,
      h('button', { type: 'button', class: 'primary', onclick }, `Sign in with ${new URL(provider).hostname}`),
      h('p', { class: 'quiet' }, 'Or use a token.'));
    submit.classList.remove('primary');
  }, (error) => signal.aborted || report(signInView, error));
}
