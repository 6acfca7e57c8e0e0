import { Ellipsis, Pencil, Plus, RotateCw, Server, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'react-router';
import { api, path } from '../../api/client';
import { invalidate, useGet } from '../../api/query';
import { counted, keyOf, MOST_ROWS, OVERVIEW, type Overview } from '../../applications/overview';
import { Button } from '../../components/Button';
import { Menu } from '../../components/Menu';
import { PageHeader } from '../../components/PageHeader';
import { Empty, Loaded, Note } from '../../components/States';
import type { Column } from '../../components/Table';
import { toast, toastError } from '../../components/toast';
import { useCan, useCanInAnyProject } from '../../session/permissions';
import { Chips, Connection, scoped, SearchableTable, WriteDialog, type List } from '../parts';
import { CLUSTERS, IN_CLUSTER, labelTexts, type Cluster } from './cluster';
import { ClusterDialog } from './ClusterDialog';

const POLL_MS = 10_000;

function Deployed({ cluster: { server, name } }: { cluster: Cluster }) {
  const query = useGet<Overview>(OVERVIEW, { cluster: [server, name], sort: 'name', limit: MOST_ROWS }, { gcTime: 0 });
  return (
    <Loaded query={query}>{({ items }) => <Chips values={items.map(keyOf)} none="None that you may see" />}</Loaded>
  );
}

function Actions({ cluster }: { cluster: Cluster }) {
  const { name, server, project, info } = cluster;
  const mayUpdate = useCan('clusters', 'update', scoped(project, server));
  const mayDelete = useCan('clusters', 'delete', scoped(project, server)) && server !== IN_CLUSTER;
  const [open, setOpen] = useState<'edit' | 'remove'>();
  const close = () => setOpen(undefined);
  const route = path`api/v1/clusters/${server}`;
  const reconnect = async () => {
    await api.post(`${route}/invalidate-cache`);
    toast(`Reading ${name} anew`);
    await invalidate(CLUSTERS);
  };
  return (
    <>
      <Menu
        variant="quiet"
        size="small"
        icon={Ellipsis}
        label={`Actions for ${name}`}
        items={[
          mayUpdate && { label: 'Edit', icon: Pencil, run: () => setOpen('edit') },
          mayUpdate && { label: 'Reconnect', icon: RotateCw, run: () => void reconnect().catch(toastError) },
          mayDelete && { label: 'Remove', icon: Trash2, danger: true, separated: true, run: () => setOpen('remove') },
        ]}
      />
      {open === 'edit' && <ClusterDialog cluster={cluster} onClose={close} />}
      {open === 'remove' && (
        <WriteDialog
          title={`Remove ${name}?`}
          description="Headway forgets the cluster's address and credentials."
          label="Remove"
          danger
          write={() => api.delete(route)}
          renews={CLUSTERS}
          done={`${name} is removed`}
          onClose={close}
        >
          {info.applicationsCount > 0 && (
            <Note tone="warn">
              It is the destination of {counted(info.applicationsCount, 'Application')}, which can then no longer sync.
              Those that a cluster generator makes may be deleted.
            </Note>
          )}
          {info.applicationsCount > 0 && <Deployed cluster={cluster} />}
        </WriteDialog>
      )}
    </>
  );
}

const COLUMNS: Column<Cluster>[] = [
  {
    title: 'Cluster',
    cell: ({ name, server }) => (
      <>
        <div className="settings-name">{name}</div>
        <div className="settings-detail">{server}</div>
      </>
    ),
  },
  { title: 'Connection', cell: ({ info }) => <Connection state={info.connectionState} /> },
  { title: 'Version', cell: ({ info }) => <code>{info.serverVersion ?? '–'}</code> },
  { title: 'Labels', cell: ({ labels }) => <Chips values={labelTexts(labels)} none="None" most={3} /> },
  { title: 'Namespaces', cell: ({ namespaces }) => <Chips values={namespaces} none="All" most={2} /> },
  {
    title: 'Applications',
    narrow: true,
    cell: ({ name, server, info }) => (
      <Link
        className="link"
        to={path`/applications?cluster=${server},${name}`}
        aria-label={`${counted(info.applicationsCount, 'Application')} in ${name}`}
      >
        {info.applicationsCount}
      </Link>
    ),
  },
  { title: 'Actions', actions: true, cell: (cluster) => <Actions cluster={cluster} /> },
];

export function ClustersPage() {
  const clusters = useGet<List<Cluster>>(CLUSTERS, undefined, { refetchInterval: POLL_MS });
  const mayCreate = useCanInAnyProject('clusters', 'create');
  const [isAdding, setAdding] = useState(false);
  return (
    <>
      <PageHeader title="Clusters" description="Where Applications deploy to.">
        {mayCreate && (
          <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
            Add cluster
          </Button>
        )}
      </PageHeader>
      <Loaded query={clusters}>
        {({ items }) =>
          items?.length ? (
            <SearchableTable
              label="Clusters"
              rows={items}
              columns={COLUMNS}
              textOf={(it) => [it.name, it.server, it.project, ...labelTexts(it.labels)].join(' ')}
            />
          ) : (
            <Empty icon={Server} title="No clusters that you may see">
              That takes the permission <code>clusters, get</code>.
            </Empty>
          )
        }
      </Loaded>
      {isAdding && <ClusterDialog onClose={() => setAdding(false)} />}
    </>
  );
}
