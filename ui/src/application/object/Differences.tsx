import { CircleCheck } from 'lucide-react';
import { useState } from 'react';
import type { Params } from '../../api/client';
import { Button } from '../../components/Button';
import { Empty, Loaded } from '../../components/States';
import { useAddress } from '../address';
import { useCurrent } from '../context';
import { useFollowing } from '../following';
import { keyOf, type ManagedObject } from '../objects';
import { plural } from '../state';
import { Diff } from './Diff';

const AT_ONCE = 20;

/** Every object that a sync would change. `at` names other revisions than the newest. */
export function Differences({ at }: { at?: Params }) {
  const { app, forest, route, scope } = useCurrent();
  const { inspect } = useAddress();
  const [limit, setLimit] = useState(AT_ONCE);
  // An object that is out of sync can change again without a change of the status.
  const drifted = [...forest.byKey.values()].filter(({ declared }) => declared?.status === 'OutOfSync');
  const version = [app.metadata.resourceVersion, ...drifted.map(({ node }) => node.resourceVersion)].join();
  const query = useFollowing<{ items?: ManagedObject[] }>(`${route}/managed-resources`, { ...scope, ...at }, version, {
    gcTime: 0,
  });
  return (
    <Loaded query={query}>
      {({ items = [] }) => {
        const changed = items.filter(({ modified }) => modified);
        if (changed.length === 0)
          return (
            <Empty icon={CircleCheck} tone="good" title="Nothing differs">
              The cluster has what the sources declare.
            </Empty>
          );
        return (
          <>
            <p className="muted">
              {plural(changed.length, 'object')} would change. Lines with − are in the cluster now, and lines with + are
              what a sync would write.
            </p>
            {changed.slice(0, limit).map((object) => (
              <Diff key={keyOf(object)} object={object} onOpen={at ? undefined : () => inspect(keyOf(object))} />
            ))}
            {changed.length > limit && (
              <Button onClick={() => setLimit(limit + AT_ONCE)}>Show more ({changed.length - limit} left)</Button>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
