import { Ban, CircleCheck, Users } from 'lucide-react';
import { Link } from 'react-router';
import { path } from '../../api/client';
import { useGet } from '../../api/query';
import { PageHeader } from '../../components/PageHeader';
import { Empty, Loaded } from '../../components/States';
import { Badge } from '../../components/Status';
import { SearchableTable, type List } from '../parts';
import type { Token } from '../Tokens';

export const ACCOUNTS = 'api/v1/account';

export interface Account {
  name: string;
  enabled?: boolean;
  capabilities?: ('login' | 'apiKey')[];
  tokens?: Token[];
}

export const Enabled = ({ enabled }: Account) =>
  enabled ? (
    <Badge tone="good" icon={CircleCheck} word="Enabled" />
  ) : (
    <Badge tone="neutral" icon={Ban} word="Disabled" />
  );

export const waysIn = ({ capabilities = [] }: Account) =>
  capabilities.map((it) => (it === 'login' ? 'Password' : 'API tokens')).join(', ') || 'None';

export function AccountsPage() {
  const accounts = useGet<List<Account>>(ACCOUNTS);
  return (
    <>
      <PageHeader
        title="Accounts"
        description="Local accounts, as argocd-cm declares them. Users of single sign-on need none."
      />
      <Loaded query={accounts}>
        {({ items }) =>
          items?.length ? (
            <SearchableTable
              label="Accounts"
              rows={items}
              textOf={({ name }) => name}
              columns={[
                {
                  title: 'Account',
                  cell: ({ name }) => (
                    <Link className="settings-name" to={path`/settings/accounts/${name}`}>
                      {name}
                    </Link>
                  ),
                },
                { title: 'State', cell: (account) => <Enabled {...account} /> },
                { title: 'Logs in with', cell: waysIn },
                { title: 'Tokens', narrow: true, cell: ({ tokens }) => tokens?.length ?? 0 },
              ]}
            />
          ) : (
            <Empty icon={Users} title="No accounts that you may see">
              That takes the permission <code>accounts, get</code>.
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
