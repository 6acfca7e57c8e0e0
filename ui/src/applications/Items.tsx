import { useVirtualizer } from '@tanstack/react-virtual';
import { useEffect, useLayoutEffect, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import { useClusterNames } from './clusterNames';
import { ListRow, Tile } from './Item';
import { useNewAnswer } from './newAnswer';
import { keyOf, type Overview } from './overview';
import type { Selection } from './selection';

export type View = 'list' | 'tiles';

/** These follow Item.css. */
const ROW_HEIGHT = 54;
const TILE = { height: 180, width: 270, gap: 12 };
/** Windows begin and end at multiples of this, so that a little scrolling needs no new one. */
const PAGE = 50;
const SCROLLING_PAUSE_MS = 40;

export const FIRST_WINDOW = { offset: 0, limit: 2 * PAGE };

interface Props {
  /** What `overview` is the answer to. */
  question: string;
  overview: Overview;
  view: View;
  selection: Selection;
  selectAll: ReactNode;
  onWindow: (window: typeof FIRST_WINDOW) => void;
}

function moveAmongItems(event: KeyboardEvent<HTMLElement>, columns: number) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const items = [...event.currentTarget.querySelectorAll('.item')];
  const at = items.findIndex((item) => item.contains(document.activeElement));
  if (event.key === 'x') items[at]?.querySelector('input')?.click();
  const step = { ArrowDown: columns, ArrowUp: -columns, ArrowRight: 1, ArrowLeft: -1, j: 1, k: -1 }[event.key];
  if (step === undefined) return;
  event.preventDefault();
  const next = items[at < 0 ? 0 : at + step];
  next?.querySelector('a')?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: 'nearest' });
}

/** Draws only what is in view, and asks for the window of rows around it. */
export function Items({ question, overview: { metadata, items }, view, selection, selectAll, onWindow }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = () => setWidth(scroller.current?.clientWidth ?? 0);
    const observer = new ResizeObserver(measure);
    if (scroller.current) observer.observe(scroller.current);
    measure();
    return () => observer.disconnect();
  }, []);

  const isList = view === 'list';
  const columns = isList ? 1 : Math.max(1, Math.floor((width + TILE.gap) / (TILE.width + TILE.gap)));
  const lineHeight = isList ? ROW_HEIGHT : TILE.height + TILE.gap;
  const virtual = useVirtualizer({
    count: Math.ceil(metadata.matching / columns),
    getScrollElement: () => scroller.current,
    estimateSize: () => lineHeight,
    overscan: isList ? 4 : 1,
  });
  const lines = virtual.getVirtualItems();
  const first = (lines[0]?.index ?? 0) * columns;
  const end = Math.min(metadata.matching, first + lines.length * columns);

  const focusHandlers = useNewAnswer(scroller, question, first === 0);

  const offset = Math.max(0, Math.floor(first / PAGE) - 1) * PAGE;
  const limit = Math.max(FIRST_WINDOW.limit, (Math.ceil(end / PAGE) + 1) * PAGE - offset);
  useEffect(() => {
    const timer = setTimeout(() => onWindow({ offset, limit }), SCROLLING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [question, offset, limit, onWindow]);

  const clusterName = useClusterNames();
  const Item = isList ? ListRow : Tile;
  const shown = Array.from({ length: Math.max(0, end - first) }, (_, index) => {
    const place = first + index;
    const row = items[place - metadata.offset];
    if (!row) return <div key={place} className={isList ? 'list-row' : 'tile card'} aria-hidden />;
    return <Item key={keyOf(row)} row={row} place={place + 1} selection={selection} clusterName={clusterName} />;
  });
  const layout = {
    height: virtual.getTotalSize(),
    paddingTop: lines[0]?.start,
    gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))`,
  };

  return (
    <div
      ref={scroller}
      className={isList ? 'items card' : 'items'}
      {...focusHandlers}
      onKeyDown={(event) => moveAmongItems(event, columns)}
    >
      {isList ? (
        <div role="table" aria-label="Applications" aria-rowcount={metadata.matching + 1}>
          <div className="list-head" role="row" aria-rowindex={1}>
            <div role="columnheader">{selectAll}</div>
            {['Application', 'Health', 'Sync', 'Project', 'Destination', 'Revision', 'Last sync'].map((title) => (
              <div key={title} role="columnheader" className="truncate">
                {title}
              </div>
            ))}
          </div>
          <div role="rowgroup" style={layout}>
            {shown}
          </div>
        </div>
      ) : (
        <div className="tiles" role="list" aria-label="Applications" style={layout}>
          {shown}
        </div>
      )}
    </div>
  );
}
