import { Boxes } from 'lucide-react';
import { useEffect, useEffectEvent, useMemo, type KeyboardEvent } from 'react';
import { useCurrent } from '../context';
import { KindIcon } from '../parts';
import { remarkOn, toneOf } from './describe';
import { useTreeKeys, type TreeProps } from './keys';
import { CARD, edgePath, layOut, ROOT_WIDTH, within } from './layout';
import { Fold, Marks } from './Marks';
import { useViewport, ZOOM } from './viewport';
import { Zoom } from './Zoom';

const CLEARANCE = 24;
const KEPT_END = 6;

/** Siblings differ at the end of their names, so a long one is cut in the middle. */
function Name({ text }: { text: string }) {
  return (
    <strong className="node-name">
      <span className="truncate">{text.slice(0, -KEPT_END)}</span>
      {text.slice(-KEPT_END)}
    </strong>
  );
}

/** Only the cards near the window exist, so its cost does not grow with the tree. */
export function Graph(props: TreeProps) {
  const { rows, selected, onFold } = props;
  const { app } = useCurrent();
  const layout = useMemo(() => layOut(rows), [rows]);
  const viewport = useViewport(layout);
  const { ref, scale, band, handlers, zoomTo } = viewport;
  const reveal = (key: string | undefined) => {
    const [card, element] = [layout.cards.find(({ row }) => row.item.key === key), ref.current];
    if (!card || !element) return;
    const nearest = (now: number, start: number, length: number, room: number) =>
      Math.min(start * scale - CLEARANCE, Math.max(now, (start + length) * scale + CLEARANCE - room));
    element.scrollTo(
      nearest(element.scrollLeft, card.x, CARD.width, element.clientWidth),
      nearest(element.scrollTop, card.y, CARD.height, element.clientHeight),
    );
  };
  const revealSelected = useEffectEvent(() => reveal(selected));
  useEffect(() => revealSelected(), [selected]);
  // An owner is in the middle of what it owns, so the top of a tree may be nothing but Pods.
  const revealStart = useEffectEvent(() => reveal(selected ?? rows[0]?.item.key));
  useEffect(() => revealStart(), []);
  const { active, treeProps, itemProps } = useTreeKeys(
    props,
    ({ level }) => rows.filter((row) => row.level === level),
    ({ item }) => reveal(item.key),
  );
  const onKeyDown = (event: KeyboardEvent) => {
    const factor = { '+': ZOOM.step, '=': ZOOM.step, '-': 1 / ZOOM.step, '0': 1 / scale }[event.key];
    if (factor && !event.ctrlKey && !event.metaKey) zoomTo(scale * factor);
    else treeProps.onKeyDown(event);
  };
  const { cards, edges } = within(layout.cards, band.top, band.bottom);
  const offstage = cards.some(({ row }) => row === active) ? [] : layout.cards.filter(({ row }) => row === active);
  return (
    <div className="canvas-frame">
      <div ref={ref} className="canvas" {...treeProps} {...handlers} onKeyDown={onKeyDown}>
        <div className="canvas-extent" style={{ width: layout.width * scale, height: layout.height * scale }}>
          <div className="canvas-content" style={{ scale }}>
            <svg className="edges" aria-hidden>
              <path
                d={edges
                  .filter(({ row }) => !row.item.isOrphan)
                  .map(edgePath)
                  .join(' ')}
              />
            </svg>
            <div
              className="node root"
              aria-hidden
              style={{ left: layout.root.x, top: layout.root.y, width: ROOT_WIDTH, height: CARD.height }}
            >
              <span className="node-icon">
                <Boxes />
              </span>
              <span className="node-text">
                <strong className="truncate">{app.metadata.name}</strong>
                <span className="truncate">Application</span>
              </span>
            </div>
            {[...cards, ...offstage].map(({ row, x, y }) => {
              const { item } = row;
              const remark = remarkOn(item);
              const isGhost = item.isOrphan || item.node.health?.status === 'Missing' || item.declared?.requiresPruning;
              return (
                <div
                  key={item.key}
                  className="node"
                  data-card
                  data-tone={toneOf(item)}
                  data-ghost={isGhost || undefined}
                  style={{ left: x, top: y, ...CARD }}
                  {...itemProps(row)}
                >
                  <span className="node-icon">
                    <KindIcon kind={item.node.kind} />
                  </span>
                  <span
                    className="node-text"
                    title={[item.node.name, item.node.health?.message].filter(Boolean).join('\n')}
                  >
                    <Name text={item.node.name} />{' '}
                    <span className="truncate">
                      {item.node.kind}
                      {remark && ` · ${remark}`}
                    </span>
                  </span>
                  <Marks item={item} />
                  <Fold row={row} onFold={onFold} />
                </div>
              );
            })}
          </div>
        </div>
      </div>
      <Zoom viewport={viewport} />
    </div>
  );
}
