/** Which objects show, given the filter and what is folded. */

import { concernOf, type Item } from './model';

export interface Row {
  item: Item;
  parent?: Row;
  children: Row[];
  /** 1 for an object that the Application declares. */
  level: number;
  /** Among its siblings, from 1. */
  place: number;
  siblings: number;
  /** How many children are folded away. */
  hidden: number;
  /** False for an owner that shows only because something below it matches. */
  matches: boolean;
}

export interface Filter {
  /** Words, and terms such as `kind:Pod`, `health:Degraded`, `sync:OutOfSync` and `namespace:shop`. */
  text: string;
  onlyConcerns: boolean;
}

const FIELDS: Record<string, ((item: Item) => string | undefined) | undefined> = {
  kind: (item) => item.node.kind,
  health: (item) => item.node.health?.status,
  sync: (item) => item.declared?.status,
  namespace: (item) => item.node.namespace,
};

/** Every word must match, and one term of each field. */
function matcher({ text, onlyConcerns }: Filter): (item: Item) => boolean {
  const words: string[] = [];
  const terms = new Map<string, string[]>();
  for (const term of text.toLowerCase().split(/[\s,]+/)) {
    const [, field = '', value = ''] = /^(kind|health|sync|namespace):(.+)$/.exec(term) ?? [];
    if (field) terms.set(field, [...(terms.get(field) ?? []), value]);
    else words.push(term.replace(/^name:/, '').replaceAll('*', ''));
  }
  const fields = [...terms];
  return (item) => {
    const label = `${item.node.kind} ${item.node.name}`.toLowerCase();
    return (
      (!onlyConcerns || concernOf(item) > 0) &&
      words.every((word) => label.includes(word)) &&
      fields.every(([field, values]) => values.includes(FIELDS[field]?.(item)?.toLowerCase() ?? ''))
    );
  };
}

/** In reading order. A filter unfolds everything, so that no match is hidden. */
export function visibleRows(roots: Item[], filter: Filter, folded: ReadonlySet<string>): Row[] {
  const matches = matcher(filter);
  const isFiltered = filter.onlyConcerns || filter.text.trim() !== '';
  const shows = (item: Item): boolean => matches(item) || item.children.some(shows);
  const rows: Row[] = [];
  const visit = (items: Item[], parent?: Row) => {
    const shown = isFiltered ? items.filter(shows) : items;
    shown.forEach((item, index) => {
      const hidden = !isFiltered && folded.has(item.key) ? item.children.length : 0;
      const level = (parent?.level ?? 0) + 1;
      const row: Row = {
        item,
        parent,
        children: [],
        level,
        place: index + 1,
        siblings: shown.length,
        hidden,
        matches: matches(item),
      };
      rows.push(row);
      parent?.children.push(row);
      if (!hidden) visit(item.children, row);
    });
  };
  visit(roots);
  return rows;
}
