// Asks for a token, and keeps it once the master has accepted it.
import { exchange, keepToken, patience } from './api.js';
import { h } from './dom.js';
import { action } from './live.js';

/** @type {View} */
export function signInView(main) {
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
  main.append(h('form', { class: 'card sign-in', onsubmit: action('Signing in', signIn) },
    h('h1', {}, 'Sign in'),
    h('label', {}, 'Token', token),
    h('label', { class: 'choice' }, stay, 'Stay signed in on this browser'),
    h('button', { class: 'primary' }, 'Sign in'),
    h('p', { class: 'quiet' }, 'An admin makes a token with ',
      h('code', {}, 'drover tokens create --role user'))));
  token.focus();
}
