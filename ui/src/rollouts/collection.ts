/** Lists that a stream keeps current. */

import { useEffect, useState } from 'react';
import type { Application, Metadata } from '../api/application';
import { send, urlOf, type Params } from '../api/client';
import { keepLive } from '../api/live';
import { readStream } from '../api/stream';
import { nameOf } from './dependencies';
import type { ApplicationSet } from './set';

const BETWEEN_RENDERS_MS = 150;

interface Collection<T> {
  /** By `namespace/name`. */
  items?: ReadonlyMap<string, T>;
  error?: unknown;
}

type Field = 'application' | 'applicationSet';

/** Each connection begins with a list, so that what was deleted in between goes. */
function useCollection<T extends { metadata: Metadata }>(
  listUrl: string,
  streamUrl: string,
  field: Field,
): Collection<T> {
  const [state, setState] = useState<Collection<T> & { listUrl?: string }>({});
  useEffect(() => {
    const mounted = new AbortController();
    let timer = 0;
    keepLive(mounted.signal, async (signal, opened) => {
      const list = (await (await send(listUrl, { signal })).json()) as {
        items?: T[] | null;
        metadata?: { resourceVersion?: string };
      };
      const items = new Map(list.items?.map((item) => [nameOf(item.metadata), item]));
      const publish = () => {
        clearTimeout(timer);
        timer = 0;
        setState({ listUrl, items: new Map(items) });
      };
      publish();
      await readStream<{ type: string } & Record<Field, T>>(
        urlOf(streamUrl, { resourceVersion: list.metadata?.resourceVersion }),
        signal,
        {
          onOpen: opened,
          onItems: (events) => {
            for (const { type, [field]: item } of events) {
              if (type === 'DELETED') items.delete(nameOf(item.metadata));
              else items.set(nameOf(item.metadata), item);
            }
            timer ||= window.setTimeout(publish, BETWEEN_RENDERS_MS);
          },
        },
      );
    }).catch((error: unknown) => setState({ listUrl, error }));
    return () => {
      mounted.abort();
      clearTimeout(timer);
    };
  }, [listUrl, streamUrl, field]);
  return state.listUrl === listUrl ? state : {};
}

export const useSets = (params: Params = {}) =>
  useCollection<ApplicationSet>(
    urlOf('api/v1/applicationsets', params),
    urlOf('api/v1/stream/applicationsets', params),
    'applicationSet',
  );

const FIELDS = [
  'metadata.name',
  'metadata.namespace',
  'metadata.annotations.headway/depends-on',
  'status.health.status',
  'status.sync.status',
  'status.sync.revision',
  'status.sync.revisions',
  'status.conditions.type',
  'status.operationState.phase',
  'status.operationState.operation.sync.dryRun',
  'status.operationState.syncResult.revision',
  'status.operationState.syncResult.revisions',
];

/** An Application with only the fields above. */
export type Outline = Pick<Application, 'metadata' | 'status'>;

export function useOutlines(appNamespace?: string) {
  const below = (prefix: string) => FIELDS.map((field) => `${prefix}.${field}`).join();
  return useCollection<Outline>(
    urlOf('api/v1/applications', { appNamespace, fields: `metadata.resourceVersion,${below('items')}` }),
    urlOf('api/v1/stream/applications', { appNamespace, fields: `result.type,${below('result.application')}` }),
    'application',
  );
}
