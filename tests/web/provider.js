// npm's oidc-provider, on loopback. Arguments: its port, the master's URL, and the client's secret.
// Any password is good, and a login such as "ann:web:ops" is Ann, in the groups web and ops.
const [port, master, secret] = process.argv.slice(2);

import(require.resolve('oidc-provider')).then(({ default: Provider }) => {
  new Provider(`http://127.0.0.1:${port}`, {
    clients: [{ client_id: 'drover', client_secret: secret, redirect_uris: [`${master}/signed-in`] }],
    claims: { email: ['email'], profile: ['groups'] },
    pkce: { required: () => true },
    findAccount: (context, login) => {
      const [name, ...groups] = login.split(':');
      return { accountId: login, claims: () => ({ sub: login, email: `${name}@example.org`, groups }) };
    },
  }).listen(Number(port), '127.0.0.1');
});
