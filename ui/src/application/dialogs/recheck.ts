/** A list of losses is about the last commit that Headway has seen, while a sync asks the repository afresh. */

import { useEffect, useRef } from 'react';
import { revisionsOf, sourcesOf, type Application, type Spec } from '../../api/application';
import { api, Code, hasCode, path, type Params } from '../../api/client';
import { automationOf, isInRollout } from '../state';
import { isLoss, type Consequence } from './Consequences';

const COMMIT = /^([0-9a-f]{40}|[0-9a-f]{64})$/;

/** How a request names a revision for each source. An empty one is left to the source. */
export function revisionParams(spec: Pick<Spec, 'sources'>, revisions: string[]) {
  if (!spec.sources?.length) return { revision: revisions[0] };
  const sourcePositions = revisions.flatMap((revision, index) => (revision ? [index + 1] : []));
  return { revisions: revisions.filter(Boolean), sourcePositions };
}

const isAmong = (loss: Consequence, all: Consequence[]) =>
  all.some((other) =>
    (['group', 'kind', 'namespace', 'name', 'fate'] as const).every((field) => other[field] === loss[field]),
  );

/** Under automation, the server takes no revision. */
function pinsOf(app: Application, typed: string[]): string[] {
  if (automationOf(app.spec) || isInRollout(app)) return typed;
  const seen = revisionsOf(app.status?.sync).map((revision) => (COMMIT.test(revision) ? revision : ''));
  return sourcesOf(app.spec).map((_, index) => typed[index] || seen[index] || '');
}

interface CheckedSync {
  app: { name: string; namespace: string };
  /** The body of the request, and the same as the route `consequences` takes it. Both are without revisions. */
  body: object;
  question: Params;
  /** The revisions that the user has named, by source. */
  typed?: string[];
  covers?: (loss: Consequence) => boolean;
  shown: Consequence[];
  signal?: AbortSignal;
}

/** Looks for new commits, and syncs unless that would destroy more than was shown. Returns whether it has synced. */
export async function syncAsShown({ app, body, question, typed = [], covers, shown, signal }: CheckedSync) {
  const [route, scope] = [path`api/v1/applications/${app.name}`, { appNamespace: app.namespace }];
  const fresh = await api.get<Application>(route, { ...scope, refresh: 'normal' }, signal);
  const pinned = revisionParams(fresh.spec, pinsOf(fresh, typed));
  const named = revisionParams(fresh.spec, typed);
  const { items } = await api.get<{ items: Consequence[] }>(
    path`api/headway/v1/applications/${app.name}/consequences`,
    { ...scope, ...question, ...named },
    signal,
  );
  if (items.some((item) => isLoss(item) && (covers?.(item) ?? true) && !isAmong(item, shown))) return false;
  const sync = (revisions: object) => api.post(`${route}/sync`, { ...scope, ...body, ...revisions });
  await sync(pinned).catch((error: unknown) => {
    // Naming a commit can take the right to override.
    if (!hasCode(error, Code.PermissionDenied)) throw error;
    return sync(named);
  });
  return true;
}

/** Gives a signal that is aborted when the component goes, so that Cancel also stops a sync that is being checked. */
export function useLifetime(): () => AbortSignal | undefined {
  const lifetime = useRef<AbortController>(null);
  useEffect(() => {
    const current = (lifetime.current = new AbortController());
    return () => current.abort();
  }, []);
  return () => lifetime.current?.signal;
}
