/** What the user may do. It only decides what is shown: the server checks each request itself. */

import { path } from '../api/client';
import { useGet } from '../api/query';

type Resource = 'applications' | 'applicationsets' | 'logs' | 'projects' | 'repositories' | 'clusters' | 'accounts';

const REMEMBERED_MS = 60_000;

/** False until the server has answered, and while there is no `object`. */
export function useCan(resource: Resource, action: string, object: string | undefined): boolean {
  const question = path`api/v1/account/can-i/${resource}/${action}/${object ?? ''}`;
  const answer = useGet<{ value: string }>(question, undefined, { staleTime: REMEMBERED_MS, enabled: !!object });
  return answer.data?.value === 'yes';
}

/** The name that a policy has for an Application or a set. */
export const policyObject = (project: string, { namespace, name }: { namespace: string; name: string }) =>
  `${project || 'default'}/${namespace}/${name}`;
