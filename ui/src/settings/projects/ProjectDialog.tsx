import { Plus, X } from 'lucide-react';
import { useState } from 'react';
import type { Destination } from '../../api/application';
import { api, path } from '../../api/client';
import { fromYaml, toYaml } from '../../application/object/manifest';
import { Button } from '../../components/Button';
import { TextArea, TextField } from '../../components/Field';
import { useForm, WriteDialog } from '../parts';
import { PROJECTS, type Project } from './project';

/** With the version that was read, so that another's change is not overwritten. */
const save = (project: Project, spec: unknown) =>
  api.put(path`api/v1/projects/${project.metadata.name}`, { project: { ...project, spec } });

function Destinations({ value, onChange }: { value: Destination[]; onChange: (value: Destination[]) => void }) {
  const cluster = (text: string) => (/^!?(\*$|https?:)/.test(text) ? { server: text } : { name: text });
  return (
    <fieldset className="settings-destinations">
      <legend>Destinations</legend>
      {value.map((it, index) => (
        <div key={index} className="settings-destination">
          <input
            className="input"
            aria-label={`Cluster ${index + 1}`}
            placeholder="Cluster URL, name or *"
            required
            value={it.server || it.name || ''}
            onChange={({ target }) =>
              onChange(value.with(index, { ...cluster(target.value), namespace: it.namespace }))
            }
          />
          <input
            className="input"
            aria-label={`Namespace ${index + 1}`}
            placeholder="Namespace"
            value={it.namespace ?? ''}
            onChange={({ target }) => onChange(value.with(index, { ...it, namespace: target.value }))}
          />
          <Button
            variant="quiet"
            icon={X}
            label={`Remove destination ${index + 1}`}
            onClick={() => onChange(value.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button size="small" icon={Plus} onClick={() => onChange([...value, {}])}>
        Add destination
      </Button>
    </fieldset>
  );
}

/** Creates a project, or changes the common fields of one. */
export function ProjectDialog(props: { project?: Project; onClose: () => void }) {
  const [project] = useState(props.project);
  const { form, field } = useForm({
    name: project?.metadata.name ?? '',
    description: project?.spec.description ?? '',
    sources: project?.spec.sourceRepos?.join('\n') ?? '',
    destinations: project ? (project.spec.destinations ?? []) : [{}],
  });
  const { name, description, destinations } = form;
  const sourceRepos = form.sources.split('\n').flatMap((line) => line.trim() || []);
  const spec = { ...project?.spec, description: description || undefined, sourceRepos, destinations };
  const write = () => (project ? save(project, spec) : api.post(PROJECTS, { project: { metadata: { name }, spec } }));
  return (
    <WriteDialog
      title={project ? `Edit ${name}` : 'New project'}
      label={project ? 'Save' : 'Create'}
      write={write}
      renews={PROJECTS}
      done={`${name} is saved`}
      onClose={props.onClose}
    >
      {!project && <TextField label="Name" required {...field('name')} />}
      <TextField label="Description" {...field('description')} />
      <TextArea
        label="Source repositories"
        rows={3}
        hint="One URL or pattern to a line. * allows all."
        {...field('sources')}
      />
      <Destinations {...field('destinations')} />
    </WriteDialog>
  );
}

export function ProjectYamlDialog(props: { project: Project; onClose: () => void }) {
  const [project] = useState(props.project);
  const [text, setText] = useState(() => toYaml(project.spec));
  const { name } = project.metadata;
  const write = async () => save(project, fromYaml(text));
  return (
    <WriteDialog
      title={`Edit ${name}`}
      size="wide"
      label="Save"
      write={write}
      renews={PROJECTS}
      done={`${name} is saved`}
      onClose={props.onClose}
    >
      <TextArea
        label="Spec"
        rows={22}
        hint="All fields of an AppProject's spec, such as roles, syncWindows and the lists of kinds."
        value={text}
        onChange={setText}
      />
    </WriteDialog>
  );
}
