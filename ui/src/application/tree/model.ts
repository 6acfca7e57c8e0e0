/** Joins the status and the live tree into the rows that both views draw. */

import type { ResourceStatus } from '../../api/application';
import { keyOf, type ResourceTree, type TreeNode } from '../objects';

export interface Item {
  key: string;
  node: TreeNode;
  /** Its entry in `status.resources`. Derived objects and orphans have none. */
  declared?: ResourceStatus;
  isOrphan: boolean;
  children: Item[];
  /** How much it, or anything below it, needs attention. */
  concern: number;
}

export interface Forest {
  roots: Item[];
  byKey: Map<string, Item>;
}

/** Deeper than any real chain of owners, and shallow enough to recurse over. */
const MAX_DEPTH = 32;
const CONCERN: Record<string, number> = { Degraded: 5, Missing: 4, Unknown: 3, Progressing: 2, Suspended: 1 };
const KIND_ORDER = [
  'Application',
  'ApplicationSet',
  'Rollout',
  'Deployment',
  'StatefulSet',
  'DaemonSet',
  'CronJob',
  'Job',
  'Pod',
  'Ingress',
  'Service',
];
const collator = new Intl.Collator('en', { numeric: true });

export function concernOf({ node, declared }: Item): number {
  return Math.max(CONCERN[node.health?.status ?? ''] ?? 0, declared?.status === 'OutOfSync' ? 1 : 0);
}

function rank({ node }: Item): number {
  const place = KIND_ORDER.indexOf(node.kind);
  return place < 0 ? KIND_ORDER.length : place;
}

/** Only lasting trouble moves an object up, so that the tree holds still during a sync. */
function compare(a: Item, b: Item): number {
  const isBroken = (item: Item) => Number(item.concern === CONCERN.Degraded);
  const newestFirst =
    a.node.kind === 'ReplicaSet' ? collator.compare(b.node.createdAt ?? '', a.node.createdAt ?? '') : 0;
  return (
    Number(a.isOrphan) - Number(b.isOrphan) ||
    isBroken(b) - isBroken(a) ||
    rank(a) - rank(b) ||
    collator.compare(a.node.kind, b.node.kind) ||
    newestFirst ||
    collator.compare(a.node.name, b.node.name)
  );
}

function settle(items: Item[]): Item[] {
  for (const item of items) {
    item.concern = settle(item.children).reduce((worst, child) => Math.max(worst, child.concern), concernOf(item));
  }
  return items.sort(compare);
}

export function buildForest(resources: readonly ResourceStatus[], tree: ResourceTree | undefined): Forest {
  const declared = new Map(resources.map((entry) => [keyOf(entry), entry]));
  const byKey = new Map<string, Item>();
  const depths = new Map<string, number>();
  const roots: Item[] = [];
  // A parent comes before its children, so owners that form a cycle cannot form one here.
  const add = (node: TreeNode, isOrphan: boolean) => {
    const key = keyOf(node);
    if (byKey.has(key)) return;
    const item: Item = { key, node, declared: declared.get(key), isOrphan, children: [], concern: 0 };
    const owners = item.declared ? [] : (node.parentRefs ?? []);
    const parent = owners
      .map((owner) => byKey.get(keyOf(owner)) ?? byKey.get(keyOf({ ...owner, namespace: '' })))
      .find((owner) => owner && (depths.get(owner.key) ?? 0) < MAX_DEPTH);
    (parent?.children ?? roots).push(item);
    depths.set(key, parent ? (depths.get(parent.key) ?? 0) + 1 : 0);
    byKey.set(key, item);
  };
  for (const node of tree?.nodes ?? []) add(node, false);
  for (const entry of resources) add(entry, false);
  for (const node of tree?.orphanedNodes ?? []) add(node, true);
  return { roots: settle(roots), byKey };
}

/** The object and all that it owns. */
export function withDescendants(item: Item): Item[] {
  return [item, ...item.children.flatMap(withDescendants)];
}

/** A key whose group is `*` finds the object in any group. */
export function find({ byKey }: Forest, key: string): Item | undefined {
  if (!key.startsWith('*/')) return byKey.get(key);
  return [...byKey.values()].find(({ node }) => keyOf({ ...node, group: '*' }) === key);
}
