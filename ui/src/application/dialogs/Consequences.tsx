/** What goes and what stays, as the server's planner foresees it. */

import { CircleCheck, LoaderCircle, RotateCcw, ShieldCheck, ShieldQuestion, Trash2 } from 'lucide-react';
import { use } from 'react';
import { revisionsOf } from '../../api/application';
import { messageOf, type Params } from '../../api/client';
import { Note } from '../../components/States';
import { CurrentContext, useCurrent } from '../context';
import { useFollowing } from '../following';
import { isApplication, keyOf, type ObjectId } from '../objects';
import { ObjectName } from '../parts';
import { plural } from '../state';
import type { Item } from '../tree/model';
import './dialogs.css';

const FATES = {
  Deleted: { title: 'Will be deleted', tone: 'bad', icon: Trash2 },
  // Not one of the server's.
  MayBeDeleted: { title: 'Will be deleted at once, unless they are still declared', tone: 'bad', icon: Trash2 },
  Recreated: { title: 'Will be deleted and created again', tone: 'bad', icon: RotateCcw },
  MayBeRecreated: {
    title: 'Will be deleted and created again, if they cannot be changed in place',
    tone: 'warn',
    icon: RotateCcw,
  },
  AwaitsConfirmation: { title: 'Will be deleted once that is confirmed', tone: 'warn', icon: ShieldQuestion },
  Replaced: { title: 'Will be overwritten, and lose the fields that others have set', tone: 'warn', icon: RotateCcw },
  Spared: { title: 'Will be spared', tone: 'neutral', icon: ShieldCheck },
} as const;

export interface Consequence extends ObjectId {
  fate: keyof typeof FATES;
  reason?: string;
  /** Where the list is about several. */
  application?: string;
}

export const isLoss = ({ fate }: Consequence) => fate !== 'Spared';

/** `items` is there only while it answers these very parameters. */
export function useConsequences(params: Params, enabled = true) {
  const { app, ownRoute, scope } = useCurrent();
  const { sync, resources } = app.status ?? {};
  const version = JSON.stringify([revisionsOf(sync), app.spec, resources?.map(({ name, status }) => [name, status])]);
  const query = useFollowing<{ items: Consequence[] }>(`${ownRoute}/consequences`, { ...scope, ...params }, version, {
    gcTime: 0,
    enabled,
  });
  return { items: query.error || !enabled ? undefined : query.data?.items, error: enabled ? query.error : null };
}

/** The tree shows a StatefulSet's claims below it, but it does not own them unless its retention policy says so. */
const isKeptClaim = (owner: Item, child: Item) =>
  owner.node.kind === 'StatefulSet' && child.node.kind === 'PersistentVolumeClaim';
export const ownedBy = (item: Item): Item[] =>
  item.children.filter((child) => !isKeptClaim(item, child)).flatMap((child) => [child, ...ownedBy(child)]);

/** What Kubernetes or Headway then deletes too. */
export function wakeOf(object: ObjectId, item: Item | undefined): string | undefined {
  if (!object.group && object.kind === 'Namespace') return 'with everything in it';
  if (object.kind === 'CustomResourceDefinition') return 'with every object of its kind';
  if (isApplication(object)) return 'with all that it deploys, if it has the resources finalizer';
  if (object.kind === 'ApplicationSet') return 'with the Applications that it has made';
  if (!item) return undefined;
  const kinds = Map.groupBy(ownedBy(item), ({ node }) => node.kind);
  const owned = kinds.size > 0 && `with ${[...kinds].map(([kind, { length }]) => plural(length, kind)).join(', ')}`;
  const claims =
    item.children.some((child) => isKeptClaim(item, child)) &&
    'its volume claims stay, unless its retention policy says Delete';
  return [owned, claims].filter(Boolean).join('; ') || undefined;
}

export function FateList({ items, orphans = false }: { items: Consequence[]; orphans?: boolean }) {
  // A rollout has no tree.
  const forest = use(CurrentContext)?.forest;
  return Object.entries(FATES).map(([fate, { title, tone, icon: Icon }]) => {
    const objects = items.filter((item) => item.fate === fate);
    const takesAlong = fate !== 'Spared' && fate !== 'Replaced' && !orphans;
    return (
      objects.length > 0 && (
        <section key={fate} className="fates" data-tone={tone} aria-label={title}>
          <h3>
            <Icon />
            {title}
            <span className="spacer" />
            {objects.length}
          </h3>
          <ul tabIndex={0}>
            {objects.map((object) => (
              <li key={[object.application, keyOf(object)].join()}>
                <ObjectName object={object} />
                <span className="faint">
                  {[
                    object.application && `of ${object.application}`,
                    fate !== 'Deleted' && object.reason,
                    takesAlong && wakeOf(object, forest?.byKey.get(keyOf(object))),
                  ]
                    .filter(Boolean)
                    .join('; ')}
                </span>
              </li>
            ))}
          </ul>
        </section>
      )
    );
  });
}

export function Consequences({
  items,
  error,
  orphans,
}: {
  items: Consequence[] | undefined;
  error: Error | null;
  orphans?: boolean;
}) {
  if (error) return <Note tone="warn">What would be deleted cannot be worked out: {messageOf(error)}</Note>;
  if (!items)
    return (
      <p className="row faint" role="status">
        <LoaderCircle className="spin" />
        Working out what would be deleted…
      </p>
    );
  return (
    <>
      {!items.some(isLoss) && (
        <p className="row muted" role="status">
          <CircleCheck className="harmless" />
          No object will be deleted.
        </p>
      )}
      <FateList items={items} orphans={orphans} />
    </>
  );
}
