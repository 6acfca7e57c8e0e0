import { useId } from 'react';
import { sourcesOf, type Source, type Spec } from '../../api/application';
import { messageOf } from '../../api/client';
import { useGet } from '../../api/query';
import { Checkbox, SelectField, TextArea, TextField } from '../../components/Field';
import { Segmented } from '../../components/Tabs';
import { automationOf } from '../state';
import type { useDraft } from './draft';
import { withOption } from './SyncDialog';
import './dialogs.css';

type Editor = ReturnType<typeof useDraft>;

function useItems<T>(path: string): T[] {
  return useGet<{ items?: T[] | null }>(path).data?.items ?? [];
}

/** The values that the user may see are offered, and any other can be typed. */
function Suggesting({ values, ...field }: Parameters<typeof TextField>[0] & { values: string[] }) {
  const id = useId();
  return (
    <>
      <TextField list={id} {...field} />
      <datalist id={id}>
        {[...new Set(values)].map((value) => (
          <option key={value} value={value} />
        ))}
      </datalist>
    </>
  );
}

function SourceFields({
  title,
  source,
  onChange,
}: {
  title: string;
  source: Source;
  onChange: (source: Source) => void;
}) {
  const repositories = useItems<{ repo: string }>('api/v1/repositories').map(({ repo }) => repo);
  const isChart = source.chart !== undefined;
  const change = (changes: Partial<Source>) => onChange({ ...source, ...changes });
  return (
    <div className="form-part" role="group" aria-label={title}>
      <h3 className="eyebrow">{title}</h3>
      <Suggesting
        label="Repository URL"
        required
        values={repositories}
        value={source.repoURL}
        onChange={(repoURL) => change({ repoURL })}
      />
      <div className="field-row">
        <SelectField
          label="It holds"
          value={isChart ? 'chart' : 'path'}
          onChange={(kind) => change(kind === 'chart' ? { chart: '', path: undefined } : { chart: undefined })}
        >
          <option value="path">Files, in Git or OCI</option>
          <option value="chart">Helm charts</option>
        </SelectField>
        {isChart ? (
          <TextField label="Chart" required value={source.chart ?? ''} onChange={(chart) => change({ chart })} />
        ) : (
          <TextField
            label="Path"
            required={!source.ref}
            placeholder={source.ref ? '' : '. for the root'}
            value={source.path ?? ''}
            onChange={(path) => change({ path: path || undefined })}
          />
        )}
        <TextField
          label={isChart ? 'Version' : 'Revision'}
          placeholder={isChart ? '1.*' : 'HEAD'}
          value={source.targetRevision ?? ''}
          onChange={(revision) => change({ targetRevision: revision || undefined })}
        />
      </div>
    </div>
  );
}

function PolicyFields({ spec, onChange }: { spec: Spec; onChange: (syncPolicy: Spec['syncPolicy']) => void }) {
  const [policy, automation] = [spec.syncPolicy, automationOf(spec)];
  const automate = (changes: NonNullable<typeof automation>) =>
    onChange({ ...policy, automated: { ...policy?.automated, ...changes } });
  const options = policy?.syncOptions ?? [];
  const option = (name: string) => ({
    checked: options.includes(name),
    onChange: (isOn: boolean) => onChange({ ...policy, syncOptions: withOption(options, name, isOn) }),
  });
  return (
    <div className="form-part">
      <h3 className="eyebrow">Syncing</h3>
      <div className="options">
        <Checkbox
          label="Automated sync"
          hint="Sync each new commit"
          checked={!!automation}
          onChange={(enabled) => automate({ enabled })}
        />
        <Checkbox
          label="Prune"
          hint="Delete what is no longer declared"
          disabled={!automation}
          checked={!!automation?.prune}
          onChange={(prune) => automate({ prune })}
        />
        <Checkbox
          label="Self-heal"
          hint="Undo changes made in the cluster"
          disabled={!automation}
          checked={!!automation?.selfHeal}
          onChange={(selfHeal) => automate({ selfHeal })}
        />
        <Checkbox label="Create the namespace" {...option('CreateNamespace=true')} />
        <Checkbox label="Apply server-side" {...option('ServerSideApply=true')} />
      </div>
    </div>
  );
}

function Form({ editor: { form, setForm }, isNew }: { editor: Editor; isNew: boolean }) {
  const projects = useItems<{ metadata: { name: string } }>('api/v1/projects').map(({ metadata }) => metadata.name);
  const clusters = useItems<{ name: string; server: string }>('api/v1/clusters').map(
    ({ name, server }) => name || server,
  );
  const { metadata, spec } = form;
  const { destination } = spec;
  const change = (changes: Partial<Spec>) => setForm({ ...form, spec: { ...spec, ...changes } });
  const setCluster = (text: string) =>
    change({ destination: { namespace: destination.namespace, [text.includes('://') ? 'server' : 'name']: text } });
  const sources = sourcesOf(spec);
  return (
    <>
      <div className="field-row">
        <TextField
          label="Name"
          required
          disabled={!isNew}
          value={metadata.name ?? ''}
          onChange={(name) => setForm({ ...form, metadata: { ...metadata, name } })}
        />
        <Suggesting
          label="Project"
          required
          values={projects}
          value={spec.project}
          onChange={(project) => change({ project })}
        />
      </div>
      {sources.map((source, index) => (
        <SourceFields
          key={index}
          title={sources.length > 1 ? `Source ${index + 1}` : 'Source'}
          source={source}
          onChange={(source) => change(spec.sources?.length ? { sources: sources.with(index, source) } : { source })}
        />
      ))}
      <div className="form-part">
        <h3 className="eyebrow">Destination</h3>
        <div className="field-row">
          <Suggesting
            label="Cluster"
            required
            placeholder="Its name or its URL"
            values={clusters}
            value={destination.name ?? destination.server ?? ''}
            onChange={setCluster}
          />
          <TextField
            label="Namespace"
            value={destination.namespace ?? ''}
            onChange={(namespace) => change({ destination: { ...destination, namespace: namespace || undefined } })}
          />
        </div>
      </div>
      <PolicyFields spec={spec} onChange={(syncPolicy) => change({ syncPolicy })} />
    </>
  );
}

/** The form has the usual fields and keeps the others. The YAML has them all. */
export function DraftEditor({ editor, isNew = false }: { editor: Editor; isNew?: boolean }) {
  const { text, setText, mistake } = editor;
  if (text === undefined) return <Form editor={editor} isNew={isNew} />;
  return (
    <TextArea
      label="Manifest"
      rows={22}
      wrap="off"
      aria-invalid={!!mistake}
      hint={mistake ? messageOf(mistake).split('\n', 1)[0] : undefined}
      value={text}
      onChange={setText}
    />
  );
}

export function ModeSwitch({ editor: { text, setMode } }: { editor: Editor }) {
  return (
    <Segmented
      label="Edit as"
      value={text === undefined ? 'form' : 'yaml'}
      onChange={setMode}
      tabs={[
        { id: 'form', label: 'Form' },
        { id: 'yaml', label: 'YAML' },
      ]}
    />
  );
}
