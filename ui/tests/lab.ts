import { randomBytes } from 'node:crypto';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { stringify } from 'yaml';
import { HOME, setting } from './environment';
import { git, kubectl } from './programs';

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; labels?: Record<string, string>; annotations?: Record<string, string> };
  [field: string]: unknown;
}

export const IN_CLUSTER = 'https://kubernetes.default.svc';

/** What one test works in: a namespace and a Git repository. All tests share one Headway, so names begin with `id`. */
export class Lab {
  readonly home = HOME;
  readonly namespace: string;
  readonly repoURL: string;

  private constructor(
    readonly id: string,
    private readonly folder: string,
  ) {
    this.namespace = id;
    this.repoURL = pathToFileURL(folder).href;
  }

  static async create(): Promise<Lab> {
    // Beside the kubeconfig, so that it goes when the sandbox does.
    const folder = await mkdtemp(join(dirname(setting('HEADWAY_TEST_KUBECONFIG')), 'ui-repo-'));
    const lab = new Lab(`t${randomBytes(3).toString('hex')}`, folder);
    await Promise.all([
      git(folder, ['init', '--initial-branch=main']),
      kubectl(['create', 'namespace', lab.namespace]),
    ]);
    return lab;
  }

  /** The full name of something of this test. */
  name(short: string): string {
    return `${this.id}-${short}`;
  }

  /** Each file is text, manifests, or `null` to remove it. Returns the commit's id. */
  async commit(files: Record<string, string | Manifest | Manifest[] | null>, message = 'Change the manifests') {
    for (const [name, content] of Object.entries(files)) {
      const file = join(this.folder, name);
      await mkdir(dirname(file), { recursive: true });
      if (content === null) await rm(file);
      else
        await writeFile(
          file,
          typeof content === 'string'
            ? content
            : [content]
                .flat()
                .map((it) => stringify(it))
                .join('---\n'),
        );
    }
    await git(this.folder, ['add', '--all']);
    await git(this.folder, ['commit', '--allow-empty', '--message', message]);
    return git(this.folder, ['rev-parse', 'HEAD']);
  }

  /** An Application for the folder `short`, yet to be applied. `spec` replaces fields of the spec. */
  application(short: string, spec: object = {}, metadata: Partial<Manifest['metadata']> = {}): Manifest {
    return {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      metadata: { name: this.name(short), namespace: this.home, ...metadata },
      spec: {
        project: 'default',
        source: { repoURL: this.repoURL, path: short, targetRevision: 'main' },
        destination: { server: IN_CLUSTER, namespace: this.namespace },
        ...spec,
      },
    };
  }

  /** An object without a namespace goes into the test's. */
  async apply(...objects: Manifest[]) {
    const items = objects.map((it) => ({ ...it, metadata: { namespace: this.namespace, ...it.metadata } }));
    const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    await kubectl(['apply', '--server-side', '--force-conflicts', '--validate=false', '--filename=-'], list);
  }

  /** Undefined if there is none. */
  async get<T = Manifest>(kind: string, name: string, namespace = this.namespace): Promise<T | undefined> {
    const text = await kubectl(['get', kind, name, '--namespace', namespace, '--ignore-not-found', '--output=json']);
    return text ? (JSON.parse(text) as T) : undefined;
  }

  async patch(kind: string, name: string, patch: object, namespace = this.namespace) {
    await kubectl(['patch', kind, name, '--namespace', namespace, '--type=merge', '--patch', JSON.stringify(patch)]);
  }

  async delete(kind: string, name: string, namespace = this.namespace) {
    await kubectl(['delete', kind, name, '--namespace', namespace, '--wait=false']);
  }
}
