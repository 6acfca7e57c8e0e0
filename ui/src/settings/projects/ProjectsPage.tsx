import { Layers, Plus } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'react-router';
import { path } from '../../api/client';
import { useGet } from '../../api/query';
import { Button } from '../../components/Button';
import { PageHeader } from '../../components/PageHeader';
import { Empty, Loaded } from '../../components/States';
import type { Column } from '../../components/Table';
import { useCan } from '../../session/permissions';
import { Chips, SearchableTable, type List } from '../parts';
import { destinationText, PROJECTS, type Project } from './project';
import { ProjectDialog } from './ProjectDialog';

const COLUMNS: Column<Project>[] = [
  {
    title: 'Project',
    cell: ({ metadata: { name }, spec }) => (
      <>
        <Link className="settings-name" to={path`/settings/projects/${name}`}>
          {name}
        </Link>
        <div className="settings-detail">{spec.description}</div>
      </>
    ),
  },
  { title: 'Sources', cell: ({ spec }) => <Chips values={spec.sourceRepos} none="None" most={2} /> },
  {
    title: 'Destinations',
    cell: ({ spec }) => <Chips values={spec.destinations?.map(destinationText)} none="None" most={2} />,
  },
  { title: 'Roles', narrow: true, cell: ({ spec }) => spec.roles?.length ?? 0 },
  { title: 'Sync windows', narrow: true, cell: ({ spec }) => spec.syncWindows?.length ?? 0 },
];

export function ProjectsPage() {
  const projects = useGet<List<Project>>(PROJECTS);
  const mayCreate = useCan('projects', 'create', '*');
  const [isCreating, setCreating] = useState(false);
  return (
    <>
      <PageHeader
        title="Projects"
        description="What a group of Applications may deploy, from where, to where and when."
      >
        {mayCreate && (
          <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
            New project
          </Button>
        )}
      </PageHeader>
      <Loaded query={projects}>
        {({ items }) =>
          items?.length ? (
            <SearchableTable
              label="Projects"
              rows={items}
              columns={COLUMNS}
              textOf={({ metadata, spec }) => `${metadata.name} ${spec.description ?? ''}`}
            />
          ) : (
            <Empty icon={Layers} title="No projects that you may see">
              That takes the permission <code>projects, get</code>.
            </Empty>
          )
        }
      </Loaded>
      {isCreating && <ProjectDialog onClose={() => setCreating(false)} />}
    </>
  );
}
