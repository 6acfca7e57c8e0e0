import type { ConnectionState } from '../parts';

export const CLUSTERS = 'api/v1/clusters';
export const IN_CLUSTER = 'https://kubernetes.default.svc';

export interface Cluster {
  server: string;
  name: string;
  project?: string;
  namespaces?: string[];
  clusterResources?: boolean;
  labels?: Record<string, string>;
  info: { connectionState: ConnectionState; serverVersion?: string; applicationsCount: number };
}

export const labelTexts = (labels: Record<string, string> = {}) =>
  Object.entries(labels).map(([key, value]) => `${key}=${value}`);
