import type { Destination } from '../../api/application';

export const PROJECTS = 'api/v1/projects';

export interface KindPattern {
  group?: string;
  kind?: string;
  name?: string;
}

export interface SyncWindow {
  kind?: string;
  schedule?: string;
  duration?: string;
  timeZone?: string;
  applications?: string[];
  clusters?: string[];
  namespaces?: string[];
  manualSync?: boolean;
  description?: string;
}

export interface Role {
  name: string;
  description?: string;
  policies?: string[];
  groups?: string[];
  jwtTokens?: { id?: string; iat: number; exp?: number }[];
}

export interface ProjectSpec {
  description?: string;
  sourceRepos?: string[];
  sourceNamespaces?: string[];
  destinations?: Destination[];
  destinationServiceAccounts?: { server: string; namespace?: string; defaultServiceAccount: string }[];
  clusterResourceWhitelist?: KindPattern[];
  clusterResourceBlacklist?: KindPattern[];
  namespaceResourceWhitelist?: KindPattern[];
  namespaceResourceBlacklist?: KindPattern[];
  orphanedResources?: { warn?: boolean };
  signatureKeys?: { keyID: string }[];
  syncWindows?: SyncWindow[];
  roles?: Role[];
}

export interface Project {
  metadata: { name: string; resourceVersion?: string };
  spec: ProjectSpec;
}

export const destinationText = ({ server, name, namespace }: Destination) =>
  `${server || name || '*'} → ${namespace || 'no namespace'}`;

export const kindText = ({ group, kind, name }: KindPattern) => [group, kind, name].filter(Boolean).join('/');
