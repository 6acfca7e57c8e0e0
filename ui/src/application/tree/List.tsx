import { defaultRangeExtractor, useVirtualizer } from '@tanstack/react-virtual';
import { useRef } from 'react';
import { HealthBadge, SyncBadge } from '../../components/Status';
import { RelativeTime } from '../../components/Time';
import { KindIcon } from '../parts';
import { remarkOn } from './describe';
import { useTreeKeys, type TreeProps } from './keys';
import { Fold, Marks } from './Marks';

const ROW_HEIGHT = 36;
const INDENT = 18;

export function List(props: TreeProps) {
  const { rows, onFold } = props;
  const ref = useRef<HTMLDivElement>(null);
  const { active, treeProps, itemProps } = useTreeKeys(
    props,
    () => rows,
    (row) => list.scrollToIndex(rows.indexOf(row)),
  );
  const activeIndex: number = active ? rows.indexOf(active) : 0;
  const list = useVirtualizer<HTMLDivElement, Element>({
    count: rows.length,
    getScrollElement: () => ref.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 10,
    rangeExtractor: (range) => [...new Set([activeIndex, ...defaultRangeExtractor(range)])].sort((a, b) => a - b),
  });
  return (
    <>
      <div className="resource-row heading" aria-hidden>
        <span>Resource</span>
        <span className="roomy">Namespace</span>
        <span className="wide">Health</span>
        <span className="wide">Sync</span>
        <span className="roomy">Created</span>
      </div>
      <div ref={ref} className="resource-list" {...treeProps}>
        <div style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start }) => {
            const row = rows[index];
            if (!row) return null;
            const { key, node, declared } = row.item;
            return (
              <div key={key} className="resource-row" style={{ top: start, height: ROW_HEIGHT }} {...itemProps(row)}>
                <span className="row" style={{ paddingLeft: (row.level - 1) * INDENT }}>
                  <span className="fold-place">
                    <Fold row={row} onFold={onFold} />
                  </span>
                  <KindIcon kind={node.kind} />
                  <span className="truncate">
                    <strong>{node.name}</strong>{' '}
                    <span className="faint">
                      {[node.kind, node.health?.message ?? remarkOn(row.item)].filter(Boolean).join(' · ')}
                    </span>
                  </span>
                </span>
                <span className="roomy muted truncate">{node.namespace}</span>
                <span className="wide">{node.health?.status && <HealthBadge status={node.health.status} />}</span>
                <span className="wide">{declared?.status && <SyncBadge status={declared.status} />}</span>
                <span className="roomy faint">
                  <RelativeTime time={node.createdAt} />
                </span>
                <Marks item={row.item} />
              </div>
            );
          })}
        </div>
      </div>
    </>
  );
}
