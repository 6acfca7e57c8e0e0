import { Ellipsis, FolderGit2, Pencil, Plus, RotateCw, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { api, path } from '../../api/client';
import { useGet, useWrite } from '../../api/query';
import { Button } from '../../components/Button';
import { Menu } from '../../components/Menu';
import { PageHeader } from '../../components/PageHeader';
import { Empty, Loaded } from '../../components/States';
import type { Column } from '../../components/Table';
import { toastError } from '../../components/toast';
import { useCan, useCanInAnyProject } from '../../session/permissions';
import { Connection, scoped, SearchableTable, WriteDialog, type List } from '../parts';
import { REPOSITORIES, typeName, type Repository } from './repository';
import { RepositoryDialog } from './RepositoryDialog';
import { Templates } from './Templates';

const POLL_MS = 20_000;

function Actions({ repository }: { repository: Repository }) {
  const { repo, project } = repository;
  const mayUpdate = useCan('repositories', 'update', scoped(project, repo));
  const mayDelete = useCan('repositories', 'delete', scoped(project, repo));
  const [open, setOpen] = useState<'edit' | 'remove'>();
  const close = () => setOpen(undefined);
  const route = path`api/v1/repositories/${repo}`;
  const test = useWrite(() => api.get(route, { appProject: project, forceRefresh: true }), REPOSITORIES);
  return (
    <>
      <Menu
        variant="quiet"
        size="small"
        icon={Ellipsis}
        label={`Actions for ${repo}`}
        busy={test.isPending}
        items={[
          { label: 'Test the connection', icon: RotateCw, run: () => test.mutate(undefined, { onError: toastError }) },
          mayUpdate && { label: 'Edit', icon: Pencil, run: () => setOpen('edit') },
          mayDelete && {
            label: 'Disconnect',
            icon: Trash2,
            danger: true,
            separated: true,
            run: () => setOpen('remove'),
          },
        ]}
      />
      {open === 'edit' && <RepositoryDialog repository={repository} onClose={close} />}
      {open === 'remove' && (
        <WriteDialog
          title="Disconnect the repository?"
          description={`Headway forgets the settings and credentials of ${repo}. Applications that need them stay as they are, and get no new commits.`}
          label="Disconnect"
          danger
          write={() => api.delete(route, { appProject: project })}
          renews={REPOSITORIES}
          done="The repository is disconnected"
          onClose={close}
        />
      )}
    </>
  );
}

const COLUMNS: Column<Repository>[] = [
  {
    title: 'Repository',
    cell: ({ repo, name, inheritedCreds, insecure }) => (
      <>
        <div className="settings-name">{repo}</div>
        <div className="settings-detail">
          {[name, inheritedCreds && "a template's credentials", insecure && 'server not verified']
            .filter(Boolean)
            .join(' · ')}
        </div>
      </>
    ),
  },
  { title: 'Connection', cell: ({ connectionState }) => <Connection state={connectionState} /> },
  { title: 'Type', narrow: true, cell: typeName },
  { title: 'Project', narrow: true, cell: ({ project }) => project ?? <span className="faint">All</span> },
  { title: 'Actions', actions: true, cell: (repository) => <Actions repository={repository} /> },
];

export function RepositoriesPage() {
  const repositories = useGet<List<Repository>>(REPOSITORIES, undefined, { refetchInterval: POLL_MS });
  const mayCreate = useCanInAnyProject('repositories', 'create');
  const [isAdding, setAdding] = useState(false);
  return (
    <>
      <PageHeader title="Repositories" description="Git repositories, chart repositories and OCI registries.">
        {mayCreate && (
          <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
            Connect repository
          </Button>
        )}
      </PageHeader>
      <Loaded query={repositories}>
        {({ items }) =>
          items?.length ? (
            <SearchableTable
              label="Repositories"
              rows={items}
              columns={COLUMNS}
              textOf={(it) => [it.repo, it.name, it.project].join(' ')}
            />
          ) : (
            <div className="card">
              <Empty icon={FolderGit2} title="No repositories that you may see">
                A public repository works without being connected. Connect one that needs credentials.
              </Empty>
            </div>
          )
        }
      </Loaded>
      <Templates />
      {isAdding && <RepositoryDialog onClose={() => setAdding(false)} />}
    </>
  );
}
