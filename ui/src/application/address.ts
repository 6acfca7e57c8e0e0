/** What the page shows lives in the URL. Argo CD's parameters are understood too. */

import { useSearchParams } from 'react-router';

const VIEWS = ['tree', 'list', 'diff', 'sync', 'history', 'events', 'logs', 'details'] as const;
export type View = (typeof VIEWS)[number];

type Changes = Partial<Record<'view' | 'node' | 'tab' | 'resource', string | undefined>>;

/** Argo CD opens the Application itself as a node, where we have a view. */
const VIEW_OF_TAB: Partial<Record<string, View>> = { diff: 'diff', event: 'events', events: 'events', logs: 'logs' };

function viewIn(params: URLSearchParams): View | undefined {
  if (params.get('operation') === 'true') return 'sync';
  if (params.has('rollback')) return 'history';
  if (params.get('conditions') === 'true') return 'details';
  return VIEWS.find((view) => view === params.get('view'));
}

/** `itself` is the key of the Application. */
export function useAddress(itself?: string) {
  const [params, setParams] = useSearchParams();
  const node = params.get('node')?.split('/').slice(0, 4).join('/');
  const tab = params.get('tab') ?? undefined;
  const isItself = !!node && node === itself;
  const change = (changes: Changes, { replace = false } = {}) => {
    const next = new URLSearchParams(location.search);
    if ('view' in changes) for (const name of ['operation', 'rollback', 'conditions']) next.delete(name);
    for (const [name, value] of Object.entries(changes)) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    setParams(next, { replace });
  };
  return {
    view: isItself ? (VIEW_OF_TAB[tab ?? ''] ?? 'details') : viewIn(params),
    node: isItself ? undefined : node,
    tab,
    filter: params.get('resource') ?? '',
    change,
    show: (view: View) => change({ view, node: undefined, tab: undefined }),
    inspect: (key: string | undefined, tab?: string) => change({ node: key, tab }),
  };
}
