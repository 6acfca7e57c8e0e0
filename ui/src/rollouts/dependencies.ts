/** The graph that the annotation `headway/depends-on` spans. */

import type { Metadata } from '../api/application';

export interface Place {
  namespace: string;
  name: string;
}

/** `to` waits for `from`. Each is `namespace/name`. */
export interface Edge {
  from: string;
  to: string;
}

export const nameOf = ({ namespace, name }: Place) => `${namespace}/${name}`;

export function placeOf(text: string, home = ''): Place {
  const slash = text.indexOf('/');
  return slash < 0 ? { namespace: home, name: text } : { namespace: text.slice(0, slash), name: text.slice(slash + 1) };
}

export function dependenciesOf({ namespace, annotations }: Metadata): Place[] {
  const names = (annotations?.['headway/depends-on'] ?? '').split(',').map((name) => name.trim());
  return [...new Set(names)].filter(Boolean).map((name) => placeOf(name, namespace));
}

export function edgesOf(apps: Iterable<{ metadata: Metadata }>): Edge[] {
  return [...apps].flatMap(({ metadata }) =>
    dependenciesOf(metadata).map((other) => ({ from: nameOf(other), to: nameOf(metadata) })),
  );
}

/** The edges to all that these Applications wait for, and to all that waits for them. The nearest come first. */
export function edgesAround(names: string[], edges: Edge[]): Edge[] {
  const walk = (near: keyof Edge, far: keyof Edge) => {
    const [byEnd, seen] = [Map.groupBy(edges, (edge) => edge[near]), new Set(names)];
    const found: Edge[] = [];
    // A Set's iterator also visits what is added on the way, once each, so a cycle ends.
    for (const name of seen) {
      for (const edge of byEnd.get(name) ?? []) {
        found.push(edge);
        seen.add(edge[far]);
      }
    }
    return found;
  };
  return [...new Set([...walk('to', 'from'), ...walk('from', 'to')])];
}
