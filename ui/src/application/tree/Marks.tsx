import { ChevronLeft, ChevronRight } from 'lucide-react';
import { HealthBadge, SyncBadge } from '../../components/Status';
import type { Item } from './model';
import type { Row } from './rows';

export function Marks({ item: { node, declared } }: { item: Item }) {
  return (
    <span className="marks">
      {node.health?.status && <HealthBadge status={node.health.status} shape="icon" />}
      {declared?.status && <SyncBadge status={declared.status} shape="icon" />}
    </span>
  );
}

/** For the mouse. The keyboard folds with Space. */
export function Fold({ row, onFold }: { row: Row; onFold: (key: string) => void }) {
  if (!row.hidden && row.children.length === 0) return null;
  return (
    <span
      className="fold"
      aria-hidden
      data-folded={row.hidden > 0 || undefined}
      title={row.hidden ? 'Unfold' : 'Fold'}
      onClick={(event) => {
        event.stopPropagation();
        onFold(row.item.key);
      }}
    >
      {row.hidden ? <ChevronRight /> : <ChevronLeft />}
      {row.hidden > 0 && <span>{row.hidden}</span>}
    </span>
  );
}
