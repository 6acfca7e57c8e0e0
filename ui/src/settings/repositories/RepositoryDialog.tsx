import { api, path } from '../../api/client';
import { Checkbox, SelectField, TextArea, TextField } from '../../components/Field';
import { Note } from '../../components/States';
import { useForm, WriteDialog } from '../parts';
import { REPOSITORIES, TEMPLATES, TYPES, type Repository } from './repository';

const NO_CREDENTIALS = {
  username: '',
  password: '',
  sshPrivateKey: '',
  githubAppID: '',
  githubAppInstallationID: '',
  githubAppPrivateKey: '',
};

function credentials(login: string, form: typeof NO_CREDENTIALS): object {
  const { username, password, sshPrivateKey, githubAppPrivateKey } = form;
  const app = { githubAppID: Number(form.githubAppID), githubAppInstallationID: Number(form.githubAppInstallationID) };
  return (
    { password: { username, password }, ssh: { sshPrivateKey }, app: { ...app, githubAppPrivateKey } }[login] ?? {}
  );
}

interface Props {
  /** One that is connected already. */
  repository?: Repository;
  /** A template holds credentials for all URLs with one beginning. */
  isTemplate?: boolean;
  onClose: () => void;
}

export function RepositoryDialog({ repository, isTemplate, onClose }: Props) {
  const { form, field, box } = useForm({
    url: repository?.repo ?? '',
    type: repository?.type ?? 'git',
    name: repository?.name ?? '',
    project: repository?.project ?? '',
    insecure: repository?.insecure ?? false,
    enableLfs: repository?.enableLfs ?? false,
    enableOCI: repository?.enableOCI ?? false,
    // Empty, so that nobody clears stored credentials without choosing to.
    login: repository ? '' : isTemplate ? 'password' : 'none',
    ...NO_CREDENTIALS,
  });
  const { type, name, project, insecure, enableLfs, enableOCI, login } = form;
  const write = () => {
    const [url, secret] = [form.url.trim(), credentials(login, form)];
    if (isTemplate) return api.post(TEMPLATES, { url, type, enableOCI, ...secret });
    const fields = { repo: url, type, name, project, insecure, enableLfs, enableOCI, ...secret };
    if (!repository) return api.post(REPOSITORIES, fields);
    return api.put(path`api/v1/repositories/${url}`, {
      ...repository,
      githubAppID: 0,
      githubAppInstallationID: 0,
      ...fields,
    });
  };
  return (
    <WriteDialog
      title={isTemplate ? 'Add a credential template' : repository ? 'Edit the repository' : 'Connect a repository'}
      label={isTemplate ? 'Add' : repository ? 'Save' : 'Connect'}
      write={write}
      // Both lists begin so, and a template changes how repositories connect.
      renews="api/v1/repo"
      done={isTemplate ? 'The template is added' : 'The repository is saved'}
      onClose={onClose}
    >
      <TextField
        label={isTemplate ? 'Beginning of the URL' : 'URL'}
        required
        disabled={!!repository}
        placeholder={`https://git.example.com/team/${isTemplate ? '' : 'shop.git'}`}
        {...field('url')}
      />
      <div className="field-row">
        <SelectField label="Type" {...field('type')}>
          {Object.entries(TYPES).map(([id, label]) => (
            <option key={id} value={id}>
              {label}
            </option>
          ))}
        </SelectField>
        <SelectField label="Credentials" required {...field('login')}>
          {repository && <option value="">Choose…</option>}
          {!isTemplate && <option value="none">None, or a template's</option>}
          <option value="password">Password or token</option>
          {type === 'git' && <option value="ssh">SSH key</option>}
          {type === 'git' && <option value="app">GitHub App</option>}
        </SelectField>
      </div>
      {repository && (
        <Note tone="warn">Stored credentials cannot be read. Saving replaces them all, client certificates too.</Note>
      )}
      {login === 'password' && (
        <div className="field-row">
          <TextField label="Username" {...field('username')} />
          <TextField
            label="Password or token"
            type="password"
            autoComplete="new-password"
            required
            {...field('password')}
          />
        </div>
      )}
      {login === 'ssh' && <TextArea label="Private key" required {...field('sshPrivateKey')} />}
      {login === 'app' && (
        <>
          <div className="field-row">
            <TextField label="App ID" pattern="\d+" required {...field('githubAppID')} />
            <TextField label="Installation ID" pattern="\d*" {...field('githubAppInstallationID')} />
          </div>
          <TextArea label="Private key" required {...field('githubAppPrivateKey')} />
        </>
      )}
      {!isTemplate && (
        <div className="field-row">
          <TextField
            label="Name"
            placeholder={type === 'helm' ? '' : 'Optional'}
            required={type === 'helm'}
            {...field('name')}
          />
          <TextField label="Project" placeholder="All projects" disabled={!!repository} {...field('project')} />
        </div>
      )}
      {type === 'helm' && <Checkbox label="The charts are in an OCI registry" {...box('enableOCI')} />}
      {type === 'git' && !isTemplate && <Checkbox label="Fetch Git LFS files" {...box('enableLfs')} />}
      {!isTemplate && (
        <Checkbox label="Do not verify the server" hint="Anyone on the way can then pose as it." {...box('insecure')} />
      )}
    </WriteDialog>
  );
}
