/** The objects of an Application, as the API names them. */

import type { HealthStatus, ResourceKey } from '../api/application';

export interface ObjectId extends ResourceKey {
  uid?: string;
}

export interface TreeNode extends ObjectId {
  parentRefs?: ObjectId[];
  info?: { name: string; value: string }[];
  networkingInfo?: { externalURLs?: string[]; ingress?: { ip?: string; hostname?: string }[] };
  resourceVersion?: string;
  images?: string[];
  health?: HealthStatus;
  createdAt?: string;
}

export interface ResourceTree {
  nodes?: TreeNode[];
  orphanedNodes?: TreeNode[];
}

/** Each state is JSON in a string, and `null` where there is no such object. */
export interface ManagedObject extends ObjectId {
  modified?: boolean;
  targetState?: string;
  liveState?: string;
  normalizedLiveState?: string;
  predictedLiveState?: string;
}

/** As in Argo CD's `?node=`. */
export function keyOf(object: ObjectId): string {
  return [object.group ?? '', object.kind, object.namespace ?? '', object.name].join('/');
}

export function isApplication(object: ObjectId): boolean {
  return object.group === 'argoproj.io' && object.kind === 'Application';
}

export function isPod(object: ObjectId): boolean {
  return !object.group && object.kind === 'Pod';
}

export function infoOf(node: TreeNode, name: string): string | undefined {
  return node.info?.find((item) => item.name === name)?.value;
}

/** The parameters by which the routes below `resource` name an object. */
export function objectQuery({ group, version, kind, namespace, name }: ObjectId) {
  return { group, version, kind, namespace, resourceName: name };
}
