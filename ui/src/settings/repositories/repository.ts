import type { ConnectionState } from '../parts';

export const REPOSITORIES = 'api/v1/repositories';
export const TEMPLATES = 'api/v1/repocreds';

export interface Template {
  url: string;
  type?: string;
}

export interface Repository {
  repo: string;
  type?: string;
  name?: string;
  project?: string;
  insecure?: boolean;
  enableLfs?: boolean;
  enableOCI?: boolean;
  inheritedCreds?: boolean;
  connectionState?: ConnectionState;
}

export const TYPES = { git: 'Git', helm: 'Helm', oci: 'OCI' };

export const typeName = ({ type = 'git' }: { type?: string }) =>
  (TYPES as Partial<Record<string, string>>)[type] ?? type;
