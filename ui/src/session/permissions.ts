/** What the user may do. It only decides what is shown: the server checks each request itself. */

import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { api, path } from '../api/client';
import { queries, useGet } from '../api/query';

type Resource = 'applications' | 'applicationsets' | 'logs' | 'projects' | 'repositories' | 'clusters' | 'accounts';

const REMEMBERED_MS = 60_000;
const MOST_QUESTIONS = 50;

function question(resource: Resource, action: string, object: string) {
  const route = path`api/v1/account/can-i/${resource}/${action}/${object}`;
  return {
    queryKey: [route],
    queryFn: async () => (await api.get<{ value: string }>(route)).value === 'yes',
    staleTime: REMEMBERED_MS,
  };
}

/** False until the server has answered, and while there is no `object`. */
export function useCan(resource: Resource, action: string, object: string | undefined): boolean {
  return useQuery({ ...question(resource, action, object ?? ''), enabled: !!object }).data ?? false;
}

/** Whether the action is allowed on any of the objects. Of too many to ask about, some may be. */
export function useCanAny(resource: Resource, action: string, objects: string[]): boolean {
  const asked = objects.slice(0, MOST_QUESTIONS);
  const isCut = asked.length < objects.length;
  const queryFn = async () => {
    for (const object of asked) if (await queries.query(question(resource, action, object))) return true;
    return isCut;
  };
  return (
    useQuery({ queryKey: ['can-any', resource, action, asked, isCut], queryFn, placeholderData: keepPreviousData })
      .data ?? false
  );
}

/** For what has no name yet: whether the action is allowed on every name, in some project or outside all. */
export function useCanInAnyProject(resource: Resource, action: string): boolean {
  const isGeneral = useCan(resource, action, '*/*');
  const projects = useGet<{ items?: { metadata: { name: string } }[] | null }>('api/v1/projects', undefined, {
    staleTime: REMEMBERED_MS,
  });
  const names = new Set(['default', ...(projects.data?.items ?? []).map(({ metadata }) => metadata.name)]);
  return useCanAny(resource, action, isGeneral ? [] : [...names].map((name) => `${name}/*`)) || isGeneral;
}

/** The name that a policy has for an Application or a set. */
export const policyObject = (project: string, { namespace, name }: { namespace: string; name: string }) =>
  `${project || 'default'}/${namespace}/${name}`;
