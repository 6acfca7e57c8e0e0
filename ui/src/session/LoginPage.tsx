import { useQuery } from '@tanstack/react-query';
import { KeyRound } from 'lucide-react';
import { useState } from 'react';
import { useLocation, useSearchParams } from 'react-router';
import { api, urlOf } from '../api/client';
import { useWrite } from '../api/query';
import { Button } from '../components/Button';
import { TextField } from '../components/Field';
import { useTitle } from '../components/PageHeader';
import { ErrorNote, Loaded, Note } from '../components/States';
import { Logo } from '../shell/Logo';
import { returnUrl } from './links';
import type { Settings } from './session';
import { sessionQuery } from './SessionGate';
import './LoginPage.css';

function providerName({ oidcConfig, dexConfig }: Settings): string | undefined {
  const connectors = dexConfig?.connectors ?? [];
  if (!oidcConfig && connectors.length === 0) return undefined;
  return (oidcConfig ?? (connectors.length === 1 ? connectors[0] : undefined))?.name ?? 'single sign-on';
}

function PasswordForm({ next, isOnlyWay }: { next: string; isOnlyWay: boolean }) {
  const [username, setUsername] = useState('');
  const [password, setPassword] = useState('');
  const login = useWrite(() => api.post('api/v1/session', { username, password }));
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        // A new page keeps nothing of the user before.
        login.mutate(undefined, { onSuccess: () => location.replace(next) });
      }}
    >
      <TextField
        label="Username"
        value={username}
        onChange={setUsername}
        autoComplete="username"
        autoCapitalize="none"
        autoFocus={isOnlyWay}
        required
      />
      <TextField
        label="Password"
        type="password"
        value={password}
        onChange={setPassword}
        autoComplete="current-password"
        required
      />
      {login.error && <ErrorNote error={login.error} />}
      <Button type="submit" variant={isOnlyWay ? 'primary' : 'plain'} busy={login.isPending || login.isSuccess}>
        Log in
      </Button>
    </form>
  );
}

function Ways({ settings }: { settings: Settings }) {
  const next = returnUrl(useSearchParams()[0].get('return_url'));
  const provider = providerName(settings);
  const hasPasswords = !settings.userLoginsDisabled;
  return (
    <>
      {provider && (
        <a className="button" data-variant="primary" href={urlOf('auth/login', { return_url: next })}>
          <KeyRound />
          Log in with {provider}
        </a>
      )}
      {provider && hasPasswords && <p className="login-or">or</p>}
      {hasPasswords && <PasswordForm next={next} isOnlyWay={!provider} />}
      {!provider && !hasPasswords && (
        <Note tone="warn">
          No way to log in is set up. Enable an account, or set <code>oidc.config</code>, in <code>argocd-cm</code>.
        </Note>
      )}
    </>
  );
}

export default function LoginPage() {
  useTitle('Log in');
  const session = useQuery(sessionQuery);
  const refusal = useLocation().state as { hasExpired?: boolean } | null;
  return (
    <main className="login">
      <div className="login-brand">
        <Logo size={26} />
        Headway
      </div>
      <div className="login-card card">
        <h1>Log in</h1>
        {refusal?.hasExpired && <Note tone="warn">Your session has ended. Log in again to go on where you were.</Note>}
        <Loaded query={session}>{({ settings }) => <Ways settings={settings} />}</Loaded>
      </div>
    </main>
  );
}
