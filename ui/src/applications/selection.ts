import { useState } from 'react';
import { keyOf, type Row } from './overview';

/** The chosen Applications. They stay chosen when the filters change. */
export function useSelection() {
  const [rows, setRows] = useState<ReadonlyMap<string, Row>>(new Map());
  return {
    rows: [...rows.values()],
    has: (row: Row) => rows.has(keyOf(row)),
    replace: (next: Row[]) => setRows(new Map(next.map((row) => [keyOf(row), row]))),
    toggle: (row: Row) => {
      const next = new Map(rows);
      if (!next.delete(keyOf(row))) next.set(keyOf(row), row);
      setRows(next);
    },
  };
}

export type Selection = ReturnType<typeof useSelection>;
