/** An Application, as the API sends it. Empty fields are left out. */

export interface Metadata {
  name: string;
  namespace: string;
  uid?: string;
  resourceVersion?: string;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: { kind: string; name: string }[];
}

export type Health = 'Healthy' | 'Progressing' | 'Degraded' | 'Suspended' | 'Missing' | 'Unknown';
export type Sync = 'Synced' | 'OutOfSync' | 'Unknown';
export type Phase = 'Pending' | 'Running' | 'Terminating' | 'Succeeded' | 'Failed' | 'Error';

export interface HealthStatus {
  status?: Health;
  message?: string;
}

export interface Source {
  repoURL: string;
  name?: string;
  path?: string;
  chart?: string;
  ref?: string;
  targetRevision?: string;
  helm?: Record<string, unknown>;
  kustomize?: Record<string, unknown>;
  directory?: Record<string, unknown>;
  plugin?: Record<string, unknown>;
}

export interface Destination {
  server?: string;
  name?: string;
  namespace?: string;
}

export interface Spec {
  project: string;
  source?: Source;
  sources?: Source[];
  destination: Destination;
  syncPolicy?: {
    automated?: { enabled?: boolean; prune?: boolean; selfHeal?: boolean; allowEmpty?: boolean };
    syncOptions?: string[];
    retry?: { limit?: number };
  };
  info?: { name: string; value: string }[];
}

export interface ResourceKey {
  group?: string;
  version?: string;
  kind: string;
  namespace?: string;
  name: string;
}

export interface ResourceStatus extends ResourceKey {
  status?: Sync;
  health?: HealthStatus;
  hook?: boolean;
  requiresPruning?: boolean;
  requiresDeletionConfirmation?: boolean;
  syncWave?: number;
}

export interface ResourceResult extends ResourceKey {
  status?: string;
  message?: string;
  hookType?: string;
  hookPhase?: Phase;
  syncPhase?: string;
}

export interface Initiator {
  username?: string;
  automated?: boolean;
}

export interface Revisions {
  revision?: string;
  revisions?: string[];
}

export interface Operation {
  sync?: Revisions & {
    prune?: boolean;
    dryRun?: boolean;
    resources?: ResourceKey[];
    syncOptions?: string[];
    syncStrategy?: { apply?: object };
  };
  initiatedBy?: Initiator;
  info?: { name: string; value: string }[];
}

export interface OperationState {
  operation?: Operation;
  phase: Phase;
  message?: string;
  startedAt?: string;
  finishedAt?: string;
  retryCount?: number;
  syncResult?: Revisions & { resources?: ResourceResult[]; source?: Source; sources?: Source[] };
}

export interface HistoryEntry extends Revisions {
  id: number;
  deployedAt: string;
  deployStartedAt?: string;
  source?: Source;
  sources?: Source[];
  initiatedBy?: Initiator;
}

export interface Condition {
  type: string;
  message: string;
  lastTransitionTime?: string;
}

export interface Application {
  metadata: Metadata;
  spec: Spec;
  operation?: Operation;
  status?: {
    sync?: Revisions & { status?: Sync };
    health?: HealthStatus;
    resources?: ResourceStatus[];
    operationState?: OperationState;
    history?: HistoryEntry[];
    conditions?: Condition[];
    reconciledAt?: string;
    sourceType?: string;
    sourceTypes?: string[];
    summary?: { images?: string[]; externalURLs?: string[] };
  };
}

export interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED';
  application: Application;
}

export const sourcesOf = (holder: { source?: Source; sources?: Source[] }): Source[] =>
  holder.sources?.length ? holder.sources : holder.source ? [holder.source] : [];

export const revisionsOf = (holder: Revisions | undefined): string[] =>
  holder?.revisions?.length ? holder.revisions : holder?.revision ? [holder.revision] : [];

/** A commit or a digest in seven digits. A version or a branch stays whole. */
export const shortRevision = (revision: string) =>
  /^(?:sha256:)?([0-9a-f]{7})[0-9a-f]{33,57}$/.exec(revision)?.[1] ?? revision;

export const applicationLink = ({ namespace, name }: { namespace: string; name: string }) =>
  `/applications/${encodeURIComponent(namespace)}/${encodeURIComponent(name)}`;
