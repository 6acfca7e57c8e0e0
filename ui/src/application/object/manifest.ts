import { parse, stringify } from 'yaml';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function without<T>(fields: Record<string, T>, ...names: string[]): Record<string, T> {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !names.includes(name)));
}

const sorted = (fields: Record<string, unknown>) =>
  Object.fromEntries(Object.entries(fields).sort(([a], [b]) => (a < b ? -1 : 1)));

/** A state as the API sends it, without the bookkeeping that repeats the rest. Undefined if there is no object. */
export function readState(json: string | undefined): Record<string, unknown> | undefined {
  const object: unknown = JSON.parse(json ?? 'null', (_, value: unknown) => (isRecord(value) ? sorted(value) : value));
  if (!isRecord(object)) return undefined;
  if (!isRecord(object.metadata)) return object;
  const metadata = without(object.metadata, 'managedFields');
  if (isRecord(metadata.annotations)) metadata.annotations = without(metadata.annotations, LAST_APPLIED);
  const isEmpty = isRecord(metadata.annotations) && Object.keys(metadata.annotations).length === 0;
  const { apiVersion, kind } = object;
  // These come first, as in a manifest.
  return {
    apiVersion,
    kind,
    metadata: isEmpty ? without(metadata, 'annotations') : metadata,
    ...without(object, 'metadata'),
  };
}

/** By the rules of YAML 1.1, which is how Kubernetes reads it: a string such as `on` is quoted. */
export function toYaml(object: unknown): string {
  const options = { lineWidth: 0, version: '1.1', aliasDuplicateObjects: false } as const;
  return object === undefined ? '' : stringify(object, options);
}

/** The JSON merge patch that turns `before` into `after`, so that an edit touches only what it changed. */
export function mergePatch(before: Record<string, unknown>, after: Record<string, unknown>): Record<string, unknown> {
  const removed = Object.keys(before).filter((name) => !Object.hasOwn(after, name));
  const changed = Object.entries(after).flatMap(([name, value]): [string, unknown][] => {
    const old = before[name];
    if (!isRecord(old) || !isRecord(value)) return JSON.stringify(old) === JSON.stringify(value) ? [] : [[name, value]];
    const patch = mergePatch(old, value);
    return Object.keys(patch).length > 0 ? [[name, patch]] : [];
  });
  return Object.fromEntries([...removed.map((name): [string, unknown] => [name, null]), ...changed]);
}

/** Throws with the line of a mistake. */
export function fromYaml(text: string): Record<string, unknown> {
  const object: unknown = parse(text, {
    version: '1.1',
    customTags: (tags) => tags.filter((tag) => typeof tag === 'string' || !/timestamp/.test(tag.tag)),
  });
  if (!isRecord(object)) throw new Error('The YAML must hold one object.');
  return object;
}
