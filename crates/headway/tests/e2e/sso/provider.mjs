// An OpenID provider for the scenarios: oidc-provider, over TLS, where `?user=` on the login page stands for a password.
// It prints its port. `POST /rotate` replaces its signing key.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { createServer } from 'node:https';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

const settings = JSON.parse(process.env.SETTINGS);
const library = createRequire(`${settings.installed}/`).resolve('oidc-provider');
const { default: Provider } = await import(pathToFileURL(library));

const server = createServer({ cert: settings.certificate, key: settings.key, maxHeaderSize: 1 << 17 });
await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
const issuer = settings.issuer ?? `https://127.0.0.1:${server.address().port}`;
const prefix = new URL(issuer).pathname.replace(/\/$/, '');

function start() {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  return new Provider(issuer, {
    clients: settings.clients,
    jwks: { keys: [{ ...privateKey.export({ format: 'jwk' }), kid: randomUUID() }] },
    claims: { openid: ['sub'], profile: ['name'], email: ['email'], groups: ['groups'] },
    conformIdTokenClaims: settings.groupsOnlyInUserInfo ?? false,
    pkce: { required: () => true },
    cookies: { keys: [randomUUID()] },
    features: { devInteractions: { enabled: false } },
    interactions: { url: (_, interaction) => `${prefix}/interaction/${interaction.uid}` },
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: () => ({ sub, email: `${sub}@example.com`, groups: settings.groups[sub] ?? [] }),
    }),
  });
}

let provider = start();
server.on('request', async (request, response) => {
  const url = new URL(request.url, issuer);
  request.headers.host = url.host;
  if (url.pathname === '/rotate') {
    provider = start();
    return response.end();
  }
  if (url.pathname.startsWith(`${prefix}/interaction/`)) {
    const accountId = url.searchParams.get('user');
    if (!accountId) return response.end('Who are you?');
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  }
  request.originalUrl = request.url;
  request.url = request.url.slice(prefix.length);
  provider.callback()(request, response);
});
console.log(`port ${server.address().port}`);
