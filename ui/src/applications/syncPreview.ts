/** What syncing several Applications would destroy. */

import { useEffect, useState } from 'react';
import { api, messageOf, path } from '../api/client';
import { isLoss, type Consequence } from '../application/dialogs/Consequences';
import { forEach } from './batch';
import { keyOf, type Row } from './overview';

/** With an `obstacle`, it is not known what would go, and the Application is left out. */
export interface Preview {
  losses: Consequence[];
  obstacle?: string;
}

export async function lossesOf(row: Row, prune: boolean, signal?: AbortSignal): Promise<Consequence[]> {
  const route = path`api/headway/v1/applications/${row.name}/consequences`;
  const { items } = await api.get<{ items: Consequence[] }>(
    route,
    { appNamespace: row.namespace, of: 'sync', prune },
    signal,
  );
  return items.filter(isLoss);
}

/** By the key of the row. It fills as the answers come. */
export function useSyncPreviews(rows: Row[], prune: boolean): ReadonlyMap<string, Preview> {
  const [known, setKnown] = useState({ prune, previews: new Map<string, Preview>() });
  useEffect(() => {
    const asking = new AbortController();
    const previews = new Map<string, Preview>();
    void forEach(rows, asking.signal, async (row) => {
      const preview = await lossesOf(row, prune, asking.signal).then(
        (losses): Preview => ({ losses }),
        (error: unknown) => ({ losses: [], obstacle: messageOf(error) }),
      );
      if (!asking.signal.aborted) setKnown({ prune, previews: new Map(previews.set(keyOf(row), preview)) });
    });
    return () => asking.abort();
  }, [rows, prune]);
  return known.prune === prune ? known.previews : new Map();
}
