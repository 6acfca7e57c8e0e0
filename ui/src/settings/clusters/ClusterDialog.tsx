import { api, path } from '../../api/client';
import { Checkbox, TextArea, TextField } from '../../components/Field';
import { useForm, words, WriteDialog } from '../parts';
import { CLUSTERS, labelTexts, type Cluster } from './cluster';

function parseLabels(text: string): Record<string, string> {
  return Object.fromEntries(
    words(text).map((pair) => {
      const [key, value, ...rest] = pair.split('=');
      if (!key || value === undefined || rest.length > 0)
        throw new Error(`The label "${pair}" must have the form key=value.`);
      return [key, value];
    }),
  );
}

const base64 = (text: string) => btoa(String.fromCodePoint(...new TextEncoder().encode(text)));

/** Adds a cluster, or changes all of `cluster` but its address and its credentials. */
export function ClusterDialog({ cluster, onClose }: { cluster?: Cluster; onClose: () => void }) {
  const { form, field, box } = useForm({
    name: cluster?.name ?? '',
    server: cluster?.server ?? '',
    project: cluster?.project ?? '',
    namespaces: cluster?.namespaces?.join(', ') ?? '',
    clusterResources: cluster?.clusterResources ?? false,
    labels: labelTexts(cluster?.labels).join(', '),
    token: '',
    authority: '',
  });
  const write = async () => {
    const { name, server, project, clusterResources } = form;
    const fields = {
      name,
      project,
      namespaces: words(form.namespaces),
      clusterResources,
      labels: parseLabels(form.labels),
    };
    if (cluster)
      return api.put(path`api/v1/clusters/${server}`, { server, ...fields }, { updatedFields: Object.keys(fields) });
    const config = { bearerToken: form.token.trim(), tlsClientConfig: { caData: base64(form.authority) || undefined } };
    return api.post(CLUSTERS, { server: server.trim(), config, ...fields });
  };
  return (
    <WriteDialog
      title={cluster ? `Edit ${cluster.name}` : 'Add a cluster'}
      description={
        !cluster && (
          <>
            Or run <code>headway cluster add CONTEXT</code>, which also makes the service account.
          </>
        )
      }
      label={cluster ? 'Save' : 'Add'}
      write={write}
      renews={CLUSTERS}
      done={`${form.name} is ${cluster ? 'saved' : 'added'}`}
      onClose={onClose}
    >
      <div className="field-row">
        <TextField label="Name" required {...field('name')} />
        <TextField label="Project" placeholder="All projects" {...field('project')} />
      </div>
      <TextField
        label="API server"
        type="url"
        placeholder="https://"
        required
        disabled={!!cluster}
        {...field('server')}
      />
      {!cluster && (
        <TextField label="Bearer token" type="password" autoComplete="new-password" required {...field('token')} />
      )}
      {!cluster && (
        <TextArea
          label="Certificate authority"
          rows={3}
          hint="In PEM. Without it, the system's authorities are trusted."
          {...field('authority')}
        />
      )}
      <TextField
        label="Labels"
        placeholder="env=prod, region=eu"
        hint="Cluster generators select by these, so a change can create and delete Applications."
        {...field('labels')}
      />
      <TextField label="Namespaces" placeholder="All namespaces" {...field('namespaces')} />
      {form.namespaces.trim() && <Checkbox label="Also manage cluster-scoped objects" {...box('clusterResources')} />}
    </WriteDialog>
  );
}
