/** The keyboard of a tree, for both views. The focus stays on the tree, and `aria-activedescendant` moves. */

import { useId, useState, type KeyboardEvent } from 'react';
import type { Row } from './rows';

export interface TreeProps {
  rows: Row[];
  selected: string | undefined;
  onOpen: (key: string) => void;
  onFold: (key: string) => void;
}

const PAGE = 10;

/** `lineOf` gives the rows that the arrows up and down go through. */
export function useTreeKeys(
  { rows, selected, onOpen, onFold }: TreeProps,
  lineOf: (row: Row) => Row[],
  reveal: (row: Row) => void,
) {
  const id = useId();
  const [chosen, choose] = useState(selected);
  const active = rows.find(({ item }) => item.key === chosen) ?? rows[0];
  const onKeyDown = (event: KeyboardEvent) => {
    if (!active || event.altKey || event.ctrlKey || event.metaKey) return;
    const line = lineOf(active);
    const step = (by: number) => line[Math.max(0, Math.min(line.length - 1, line.indexOf(active) + by))];
    const { key } = active.item;
    const moves: Partial<Record<string, Row>> = {
      ArrowUp: step(-1),
      ArrowDown: step(1),
      PageUp: step(-PAGE),
      PageDown: step(PAGE),
      Home: line[0],
      End: line.at(-1),
      ArrowLeft: active.parent ?? active,
      ArrowRight: active.children[0] ?? active,
    };
    const next = moves[event.key];
    if (event.key === 'Enter') onOpen(key);
    else if (event.key === ' ' || (event.key === 'ArrowRight' && active.hidden)) onFold(key);
    else if (!next) return;
    else {
      choose(next.item.key);
      reveal(next);
    }
    event.preventDefault();
  };
  const itemProps = (row: Row) => ({
    id: row === active ? id : undefined,
    role: 'treeitem',
    'aria-level': row.level,
    'aria-posinset': row.place,
    'aria-setsize': row.siblings,
    'aria-expanded': row.children.length > 0 ? true : row.hidden ? false : undefined,
    'aria-selected': row.item.key === selected,
    'data-active': row === active || undefined,
    'data-context': !row.matches || undefined,
    onClick: () => {
      choose(row.item.key);
      onOpen(row.item.key);
    },
  });
  const treeProps = {
    role: 'tree',
    'aria-label': 'Resources',
    'aria-activedescendant': active && id,
    tabIndex: 0,
    onKeyDown,
  };
  return { active, treeProps, itemProps };
}
