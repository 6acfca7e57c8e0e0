import { Boxes, Braces, Ellipsis, Pencil, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { Link, useNavigate, useParams } from 'react-router';
import { api, path } from '../../api/client';
import { useGet } from '../../api/query';
import { Button } from '../../components/Button';
import { Menu } from '../../components/Menu';
import { PageHeader } from '../../components/PageHeader';
import { Loaded } from '../../components/States';
import { Facts } from '../../components/Table';
import { useCan } from '../../session/permissions';
import { Chips, WriteDialog } from '../parts';
import { destinationText, kindText, PROJECTS, type Project, type ProjectSpec } from './project';
import { ProjectDialog, ProjectYamlDialog } from './ProjectDialog';
import { Roles } from './Roles';
import { Windows } from './Windows';

function Rules({ spec, inherited }: { spec: ProjectSpec; inherited: Project[] }) {
  const some = (values: string[] | undefined) => !!values?.length && <Chips values={values} none="" />;
  const accounts = spec.destinationServiceAccounts?.map(
    (it) => `${destinationText(it)} as ${it.defaultServiceAccount}`,
  );
  return (
    <div className="card settings-card">
      <Facts
        facts={[
          ['Also has the rules of', some(inherited.map(({ metadata }) => metadata.name))],
          ['Sources', <Chips values={spec.sourceRepos} none="None" />],
          ['Destinations', <Chips values={spec.destinations?.map(destinationText)} none="None" />],
          ['Allowed cluster-scoped kinds', <Chips values={spec.clusterResourceWhitelist?.map(kindText)} none="None" />],
          ['Denied cluster-scoped kinds', some(spec.clusterResourceBlacklist?.map(kindText))],
          [
            'Allowed namespaced kinds',
            <Chips
              values={spec.namespaceResourceWhitelist?.map(kindText)}
              none={spec.namespaceResourceWhitelist ? 'None' : 'All'}
            />,
          ],
          ['Denied namespaced kinds', some(spec.namespaceResourceBlacklist?.map(kindText))],
          ['Namespaces of Applications', some(spec.sourceNamespaces)],
          ['Service accounts', some(accounts)],
          ['Commits must be signed by', some(spec.signatureKeys?.map(({ keyID }) => keyID))],
          [
            'Orphaned objects',
            spec.orphanedResources && (spec.orphanedResources.warn ? 'Shown, with a warning' : 'Shown'),
          ],
        ]}
      />
    </div>
  );
}

export function ProjectPage() {
  const { name = '' } = useParams();
  const navigate = useNavigate();
  const route = path`api/v1/projects/${name}`;
  const query = useGet<{ project: Project; globalProjects?: Project[] }>(`${route}/detailed`);
  const project = query.data?.project;
  const mayUpdate = useCan('projects', 'update', name) && !!project;
  const mayDelete = useCan('projects', 'delete', name) && !!project && name !== 'default';
  const [open, setOpen] = useState<'form' | 'yaml' | 'delete'>();
  const close = () => setOpen(undefined);
  const remove = async () => {
    await api.delete(route);
    await navigate('/settings/projects');
  };
  return (
    <>
      <PageHeader
        title={name}
        parent={{ label: 'Projects', to: '/settings/projects' }}
        description={project?.spec.description}
      >
        <Link className="button" to={path`/applications?proj=${name}`}>
          <Boxes />
          Its Applications
        </Link>
        {mayUpdate && (
          <Button icon={Pencil} onClick={() => setOpen('form')}>
            Edit
          </Button>
        )}
        <Menu
          icon={Ellipsis}
          label="More actions"
          items={[
            mayUpdate && { label: 'Edit as YAML', icon: Braces, run: () => setOpen('yaml') },
            mayDelete && { label: 'Delete', icon: Trash2, danger: true, separated: true, run: () => setOpen('delete') },
          ]}
        />
      </PageHeader>
      <Loaded query={query}>
        {({ project, globalProjects = [] }) => (
          <>
            <Rules spec={project.spec} inherited={globalProjects} />
            <Windows project={project} />
            <Roles project={project} mayUpdate={mayUpdate} />
            {open === 'form' && <ProjectDialog project={project} onClose={close} />}
            {open === 'yaml' && <ProjectYamlDialog project={project} onClose={close} />}
            {open === 'delete' && (
              <WriteDialog
                title={`Delete ${name}?`}
                description="The project goes, with its roles and their tokens. This is refused while an Application is in it."
                label="Delete"
                danger
                write={remove}
                renews={PROJECTS}
                done={`${name} is deleted`}
                onClose={close}
              >
                {project.spec.roles && (
                  <Facts
                    facts={[['Roles', <Chips values={project.spec.roles.map((role) => role.name)} none="None" />]]}
                  />
                )}
              </WriteDialog>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
