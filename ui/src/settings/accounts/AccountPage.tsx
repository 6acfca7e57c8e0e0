import { KeyRound } from 'lucide-react';
import { useState } from 'react';
import { useParams } from 'react-router';
import { api, path } from '../../api/client';
import { useGet } from '../../api/query';
import { Button } from '../../components/Button';
import { PageHeader } from '../../components/PageHeader';
import { Loaded, Note } from '../../components/States';
import { Facts } from '../../components/Table';
import { useCan } from '../../session/permissions';
import { isLocal, useSession } from '../../session/session';
import { Tokens } from '../Tokens';
import { ACCOUNTS, Enabled, waysIn, type Account } from './AccountsPage';
import { PasswordDialog } from './PasswordDialog';

export function AccountPage() {
  const { name = '' } = useParams();
  const { user } = useSession();
  const route = path`api/v1/account/${name}`;
  const query = useGet<Account>(route);
  const mayUpdate = useCan('accounts', 'update', name) || (isLocal(user) && user.username === name);
  const has = (capability: 'login' | 'apiKey') => !!query.data?.capabilities?.includes(capability);
  const [isChanging, setChanging] = useState(false);
  return (
    <>
      <PageHeader title={name} parent={{ label: 'Accounts', to: '/settings/accounts' }}>
        {mayUpdate && has('login') && (
          <Button icon={KeyRound} onClick={() => setChanging(true)}>
            Change password
          </Button>
        )}
      </PageHeader>
      <Loaded query={query}>
        {(account) => (
          <>
            <div className="card settings-card">
              <Facts
                facts={[
                  ['State', <Enabled {...account} />],
                  ['Logs in with', waysIn(account)],
                ]}
              />
            </div>
            <Tokens
              owner={name}
              tokens={account.tokens ?? []}
              route={`${route}/token`}
              revoke={({ id }) => api.delete(route + path`/token/${id}`)}
              renews={ACCOUNTS}
              mayCreate={mayUpdate && has('apiKey')}
              mayRevoke={mayUpdate}
            />
            {!has('apiKey') && (
              <Note>
                To allow tokens, add <code>apiKey</code> to <code>accounts.{name}</code> in <code>argocd-cm</code>.
              </Note>
            )}
          </>
        )}
      </Loaded>
      {isChanging && <PasswordDialog name={name} onClose={() => setChanging(false)} />}
    </>
  );
}
