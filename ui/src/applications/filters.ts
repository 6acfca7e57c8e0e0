/** The filters live in the URL, under the names that Argo CD has for them. */

import { useEffect, useEffectEvent, useState } from 'react';
import { useSearchParams } from 'react-router';

/** Each facet of the API, with its parameter in the page's URL. */
const PARAMETERS = {
  state: 'state',
  health: 'health',
  sync: 'sync',
  project: 'proj',
  cluster: 'cluster',
  namespace: 'namespace',
  label: 'labels',
} as const;

export type Facet = keyof typeof PARAMETERS;

export const SORTS = [
  { id: 'attention', label: 'Attention first' },
  { id: 'name', label: 'By name' },
  { id: 'synced', label: 'Last synced' },
] as const;

/** Argo CD's links encode each value a second time, and name a cluster as `name (url)`. */
function decoded(facet: Facet, value: string): string {
  let text = value;
  try {
    text = decodeURIComponent(value);
  } catch {
    // A lone percent sign stands for itself.
  }
  if (facet !== 'cluster') return text;
  const cluster = /\((.+)\)$/.exec(text)?.[1] ?? text;
  return cluster === 'https://kubernetes.default.svc' ? 'in-cluster' : cluster;
}

export function useFilters() {
  const [params, setParams] = useSearchParams();
  const chosen = (facet: Facet) =>
    (params.get(PARAMETERS[facet]) ?? '')
      .split(',')
      .filter(Boolean)
      .map((value) => decoded(facet, value));
  const set = (changes: Record<string, string>) => {
    // Not `params`, which is a render behind when two changes come at once.
    const next = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(changes)) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    setParams(next, { replace: true, flushSync: true });
  };
  const choose = (facet: Facet, values: string[]) =>
    set({ [PARAMETERS[facet]]: values.map((value) => value.replace(/[%,]/g, encodeURIComponent)).join(',') });
  const search = params.get('search') ?? '';
  const sort = SORTS.find(({ id }) => id === params.get('sort')) ?? SORTS[0];
  const facets = Object.keys(PARAMETERS) as Facet[];
  return {
    search,
    sort,
    view: params.get('view'),
    chosen,
    choose,
    set,
    toggle: (facet: Facet, value: string) => {
      const values = chosen(facet);
      choose(facet, values.includes(value) ? values.filter((other) => other !== value) : [...values, value]);
    },
    clear: () => set(Object.fromEntries([...Object.values(PARAMETERS), 'search'].map((name) => [name, '']))),
    count: facets.flatMap(chosen).length + (search ? 1 : 0),
    /** As the API takes them. */
    query: {
      ...Object.fromEntries(facets.filter((facet) => facet !== 'label').map((facet) => [facet, chosen(facet)])),
      selector: chosen('label').join(','),
      search,
      sort: sort.id,
    },
  };
}

export type Filters = ReturnType<typeof useFilters>;

const TYPING_PAUSE_MS = 80;

/** Text that is shown as it is typed, and passed on when the typing pauses. */
export function useDraft(value: string, onChange: (value: string) => void) {
  const [draft, setDraft] = useState<string>();
  const passOn = useEffectEvent(onChange);
  if (draft === value) setDraft(undefined);
  useEffect(() => {
    if (draft === undefined) return;
    const timer = setTimeout(() => passOn(draft), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft]);
  return [draft ?? value, setDraft] as const;
}
