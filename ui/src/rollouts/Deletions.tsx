/** What goes if the deletions that `headway/max-deletions` holds are approved. */

import { useQuery } from '@tanstack/react-query';
import type { Application } from '../api/application';
import { api, messageOf, path } from '../api/client';
import { Consequences, FateList, type Consequence } from '../application/dialogs/Consequences';
import { Note } from '../components/States';
import { gather } from './losses';
import type { ApplicationSet } from './set';

/** The request has their number, and names only the first few. */
async function doomedOf(set: ApplicationSet, request: string): Promise<string[]> {
  const [, count = '', list = ''] = /It deletes (\d+): (.*)/.exec(request) ?? [];
  const named = list.split('; ').slice(0, Number(count));
  if (named.length === Number(count) && !named.some((name) => name.includes(' '))) return named;
  const { applications } = await api.post<{ applications?: Application[] }>('api/v1/applicationsets/generate', {
    applicationSet: { ...set, status: undefined },
  });
  const generated = new Set(applications?.map(({ metadata }) => metadata.name));
  const names = (set.status?.resources ?? []).map(({ name }) => name).filter((name) => !generated.has(name));
  if (names.length !== Number(count)) throw new Error('the set has changed since it asked');
  return names;
}

const isCascade = (finalizer: string) => finalizer.startsWith('resources-finalizer.argocd.argoproj.io');

export function useDeletions(set: ApplicationSet, request: string | undefined) {
  const { namespace, uid } = set.metadata;
  const once = { gcTime: 0, refetchOnWindowFocus: false };
  const names = useQuery({
    ...once,
    queryKey: ['doomed', uid, request],
    queryFn: () => doomedOf(set, request ?? ''),
    enabled: !!request,
  });
  const preserves =
    set.spec.syncPolicy?.preserveResourcesOnDeletion &&
    !set.spec.template?.metadata?.finalizers?.length &&
    !JSON.stringify(set.spec).includes('resources-finalizer');
  const objects = useQuery({
    ...once,
    queryKey: ['doomed-objects', uid, names.data, preserves],
    enabled: !!names.data,
    queryFn: ({ signal }) =>
      gather(preserves ? [] : (names.data ?? []), async (application) => {
        const scope = { appNamespace: namespace };
        const app = await api.get<Application>(path`api/v1/applications/${application}`, scope, signal);
        if (!app.metadata.finalizers?.some(isCascade)) return [];
        const route = path`api/headway/v1/applications/${application}/consequences`;
        const { items } = await api.get<{ items: Consequence[] }>(route, { ...scope, of: 'deletion' }, signal);
        return items.map((item) => ({ ...item, application }));
      }),
  });
  return { names, objects, isKnown: names.isError || !objects.isPending };
}

export function Deletions({ namespace, names, objects }: ReturnType<typeof useDeletions> & { namespace: string }) {
  if (names.error) return <Note tone="warn">The full list cannot be worked out: {messageOf(names.error)}</Note>;
  const applications = (names.data ?? []).map((name): Consequence => ({
    group: 'argoproj.io',
    kind: 'Application',
    namespace,
    name,
    fate: 'Deleted',
  }));
  if (!objects.data)
    return (
      <>
        <FateList items={applications} />
        <Consequences items={undefined} error={objects.error} />
      </>
    );
  return (
    <>
      <FateList items={applications} orphans />
      <h3>Their objects, except those that a new Application takes over</h3>
      <Consequences items={objects.data} error={null} />
    </>
  );
}
