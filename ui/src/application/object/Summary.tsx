import { Note } from '../../components/States';
import { HealthBadge, healthLook, SyncBadge } from '../../components/Status';
import { Facts } from '../../components/Table';
import { RelativeTime } from '../../components/Time';
import { useAddress } from '../address';
import { useCurrent } from '../context';
import { keyOf } from '../objects';
import { chips, MaybeLink, ObjectName } from '../parts';
import { Marks } from '../tree/Marks';
import { withDescendants, type Item } from '../tree/model';

const MOST_RELATED = 50;

function related(items: Item[], inspect: (key: string) => void) {
  if (items.length === 0) return undefined;
  return (
    <ul className="related">
      {items.slice(0, MOST_RELATED).map((item) => (
        <li key={item.key}>
          <button type="button" onClick={() => inspect(item.key)}>
            <ObjectName object={{ ...item.node, namespace: '' }} />
          </button>
          <Marks item={item} />
        </li>
      ))}
      {items.length > MOST_RELATED && <li className="faint">and {items.length - MOST_RELATED} more</li>}
    </ul>
  );
}

export function Summary({ item }: { item: Item }) {
  const { app, forest } = useCurrent();
  const { inspect } = useAddress();
  const { node, declared } = item;
  const family = withDescendants(item);
  const owners = (node.parentRefs ?? []).flatMap((owner) => forest.byKey.get(keyOf(owner)) ?? []);
  const result = app.status?.operationState?.syncResult?.resources?.findLast((it) => keyOf(it) === item.key);
  const urls = node.networkingInfo?.externalURLs?.map((url) => (
    <div key={url}>
      <MaybeLink text={url} />
    </div>
  ));
  return (
    <>
      {node.health?.message && <Note tone={healthLook(node.health.status).tone}>{node.health.message}</Note>}
      {declared?.requiresPruning && (
        <Note tone="warn">
          The sources no longer declare it. A sync with pruning deletes it, unless an option spares it.
        </Note>
      )}
      {item.isOrphan && <Note>It is in the destination namespace, and no Application manages it.</Note>}
      <Facts
        facts={[
          ['Health', node.health?.status && <HealthBadge status={node.health.status} />],
          ['Sync', declared?.status && <SyncBadge status={declared.status} />],
          ['Last sync', result?.message],
          ['Role', declared?.hook && 'Hook'],
          ['Wave', declared && (declared.syncWave ?? 0)],
          ['API version', [node.group, node.version].filter(Boolean).join('/')],
          ['Created', node.createdAt && <RelativeTime time={node.createdAt} />],
          ...(node.info ?? []).map(({ name, value }): [string, string] => [name, value.replace(/^Rev:/, '')]),
          ['Images', chips([...new Set(family.flatMap((it) => it.node.images ?? []))])],
          ['Addresses', chips(node.networkingInfo?.ingress?.map(({ hostname, ip }) => hostname ?? ip ?? ''))],
          ['Links', urls?.length ? urls : undefined],
          ['Owned by', related(owners, inspect)],
          ['Owns', related(family.slice(1), inspect)],
        ]}
      />
    </>
  );
}
