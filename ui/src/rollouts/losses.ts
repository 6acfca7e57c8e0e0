import { useQuery } from '@tanstack/react-query';
import { api, path } from '../api/client';
import type { Consequence } from '../application/dialogs/Consequences';
import type { ApplicationSet, Entry } from './set';

const AT_ONCE = 3;
/** Each takes a render and a diff. */
const MOST_APPLICATIONS = 100;

export async function gather<T>(applications: T[], ask: (application: T) => Promise<Consequence[]>) {
  if (applications.length > MOST_APPLICATIONS)
    throw new Error(`there are more than ${MOST_APPLICATIONS} Applications; see the page of each`);
  const all: Consequence[] = [];
  for (let start = 0; start < applications.length; start += AT_ONCE) {
    all.push(...(await Promise.all(applications.slice(start, start + AT_ONCE).map(ask))).flat());
  }
  return all;
}

/** What the syncs of these Applications would destroy, at the revisions that the rollout would give them. */
export function useLosses({ metadata: { namespace }, spec }: ApplicationSet, entries: Entry[]) {
  const prune = !!spec.template?.spec?.syncPolicy?.automated?.prune;
  const { data, error } = useQuery({
    queryKey: ['losses', namespace, prune, entries],
    gcTime: 0,
    refetchOnWindowFocus: false,
    queryFn: ({ signal }) => {
      const ask = async ({ application, targetRevisions: revisions = [] }: Entry) => {
        const params = {
          appNamespace: namespace,
          of: 'sync',
          prune,
          revisions,
          sourcePositions: revisions.map((_, index) => index + 1),
        };
        const { items } = await api.get<{ items: Consequence[] }>(
          path`api/headway/v1/applications/${application}/consequences`,
          params,
          signal,
        );
        return items.map((item) => ({ ...item, application }));
      };
      return gather(entries, ask);
    },
  });
  return { items: data, error };
}
