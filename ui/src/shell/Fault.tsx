import { Compass, TriangleAlert } from 'lucide-react';
import { Link, useRouteError } from 'react-router';
import { messageOf } from '../api/client';
import { Button } from '../components/Button';
import { useTitle } from '../components/PageHeader';
import { Empty } from '../components/States';

/** For a page that has thrown. After an upgrade, that is one whose script the server no longer has. */
export function Fault() {
  return (
    <Empty
      icon={TriangleAlert}
      tone="bad"
      title="This page has failed"
      action={<Button onClick={() => location.reload()}>Reload</Button>}
    >
      If Headway was just upgraded, a reload is all it takes. {messageOf(useRouteError())}
    </Empty>
  );
}

export function NotFound() {
  useTitle('No such page');
  return (
    <Empty icon={Compass} title="There is no page at this address">
      Go to the <Link to="/applications">Applications</Link>.
    </Empty>
  );
}
