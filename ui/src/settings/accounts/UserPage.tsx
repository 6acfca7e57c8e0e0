import { Navigate, useLocation } from 'react-router';
import { path } from '../../api/client';
import { PageHeader } from '../../components/PageHeader';
import { Facts } from '../../components/Table';
import { loginLink } from '../../session/links';
import { isLocal, useSession } from '../../session/session';
import { Chips } from '../parts';

export default function UserPage() {
  const { user } = useSession();
  const here = useLocation();
  if (!user.loggedIn) return <Navigate to={loginLink(here)} replace />;
  if (isLocal(user)) return <Navigate to={path`/settings/accounts/${user.username ?? ''}`} replace />;
  return (
    <div className="page user-page">
      <PageHeader
        title="Your account"
        description="As your identity provider describes it. Your groups decide what you may do."
      />
      <div className="card settings-card">
        <Facts
          facts={[
            ['User', user.username],
            ['Provider', user.iss],
            ['Groups', <Chips values={user.groups} none="None" />],
          ]}
        />
      </div>
    </div>
  );
}
