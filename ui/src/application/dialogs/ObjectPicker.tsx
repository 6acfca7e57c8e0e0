import { useVirtualizer } from '@tanstack/react-virtual';
import { useRef } from 'react';
import type { ResourceStatus } from '../../api/application';
import { Button } from '../../components/Button';
import { SyncBadge } from '../../components/Status';
import { keyOf } from '../objects';
import { ObjectName } from '../parts';

const ROW_HEIGHT = 32;

interface Props {
  objects: ResourceStatus[];
  /** Undefined means all, also those that a newer commit declares. */
  chosen: ReadonlySet<string> | undefined;
  onChange: (chosen: ReadonlySet<string> | undefined) => void;
}

export function ObjectPicker({ objects, chosen, onChange }: Props) {
  const ref = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: objects.length,
    getScrollElement: () => ref.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  });
  const choose = (keys: Set<string>) => onChange(objects.every((object) => keys.has(keyOf(object))) ? undefined : keys);
  const toggle = (key: string) => {
    const keys = new Set(chosen ?? objects.map(keyOf));
    if (!keys.delete(key)) keys.add(key);
    choose(keys);
  };
  const differing = objects.filter(({ status }) => status === 'OutOfSync');
  return (
    <div className="picker" role="group" aria-label="Objects to sync">
      <div className="picker-head">
        <strong>Objects</strong>
        <span className="faint spacer">
          {chosen ? `${chosen.size} of ` : 'all '}
          {objects.length}
        </span>
        <Button variant="quiet" size="small" onClick={() => onChange(undefined)}>
          All
        </Button>
        {differing.length > 0 && (
          <Button variant="quiet" size="small" onClick={() => choose(new Set(differing.map(keyOf)))}>
            Out of sync
          </Button>
        )}
        <Button variant="quiet" size="small" onClick={() => onChange(new Set())}>
          None
        </Button>
      </div>
      <div ref={ref} className="picker-list">
        <div style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start }) => {
            const object = objects[index];
            return (
              object && (
                <label key={keyOf(object)} style={{ top: start, height: ROW_HEIGHT }}>
                  <input
                    type="checkbox"
                    checked={chosen?.has(keyOf(object)) ?? true}
                    onChange={() => toggle(keyOf(object))}
                  />
                  <ObjectName object={object} />
                  <SyncBadge status={object.status} />
                </label>
              )
            );
          })}
        </div>
      </div>
    </div>
  );
}
