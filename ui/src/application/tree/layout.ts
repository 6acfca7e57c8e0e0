/** Where each card of the tree goes. The Application is on the left, and what it owns fans out to the right. */

import { hierarchy, tree } from 'd3-hierarchy';

import type { Row } from './rows';

export const CARD = { width: 272, height: 52 };
export const ROOT_WIDTH = 176;
const GAP = { x: 48, y: 10 };
const MARGIN = 24;
/** In a taller tree, the Application stays at the top and not out of sight in the middle. */
const CENTRED_UP_TO = 480;

export interface Point {
  x: number;
  y: number;
}

export interface Placed extends Point {
  row: Row;
  /** Where its edge begins. */
  from: Point;
}

export interface Layout {
  root: Point;
  /** In reading order. */
  cards: Placed[];
  width: number;
  height: number;
}

export function layOut(rows: Row[]): Layout {
  const top = rows.filter((row) => !row.parent);
  const place = tree<Row | null>()
    .nodeSize([CARD.height + GAP.y, 1])
    .separation((a, b) => (a.parent === b.parent ? 1 : 1.15));
  const whole = place(hierarchy<Row | null>(null, (row) => (row ? row.children : top)));
  const nodes = whole.descendants();
  const first = nodes.reduce((least, node) => Math.min(least, node.x), 0);
  const height = nodes.reduce((most, node) => Math.max(most, node.x), 0) - first + CARD.height + 2 * MARGIN;
  const rootLine = height > CENTRED_UP_TO ? (whole.children?.[0]?.x ?? 0) : 0;
  const root = { x: MARGIN, y: rootLine - first + MARGIN };
  const left = (depth: number) => MARGIN + ROOT_WIDTH + GAP.x + (depth - 1) * (CARD.width + GAP.x);
  const cards: Placed[] = [];
  whole.eachBefore(({ data: row, parent, depth, x: line }) => {
    if (!row || !parent) return;
    const from = { x: left(depth) - GAP.x, y: (parent.data ? parent.x - first + MARGIN : root.y) + CARD.height / 2 };
    cards.push({ row, x: left(depth), y: line - first + MARGIN, from });
  });
  return { root, cards, width: left(whole.height + 1) - GAP.x + MARGIN, height };
}

/** A right-angled edge with round corners. */
export function edgePath({ from, x, y }: Placed): string {
  const [middle, end] = [(from.x + x) / 2, y + CARD.height / 2];
  const radius = Math.min(8, Math.abs(end - from.y) / 2);
  const turn = Math.sign(end - from.y) * radius;
  const parts = [
    'M',
    from.x,
    from.y,
    'H',
    middle - radius,
    'q',
    radius,
    0,
    radius,
    turn,
    'V',
    end - turn,
    'q',
    0,
    turn,
    radius,
    turn,
    'H',
    x,
  ];
  return parts.join(' ');
}

/** The cards within a band, and those whose edges pass through it. */
export function within(cards: Placed[], top: number, bottom: number): { cards: Placed[]; edges: Placed[] } {
  const passing = new Map<string, Placed>();
  const seen = cards.filter((card) => {
    const isInside = card.y + CARD.height >= top && card.y <= bottom;
    if (!isInside && Math.max(card.y, card.from.y) >= top && Math.min(card.y, card.from.y) <= bottom) {
      // The edges from one owner share a trunk, so one for each direction draws it.
      passing.set(`${card.row.parent?.item.key ?? ''} ${String(card.y < top)}`, card);
    }
    return isInside;
  });
  return { cards: seen, edges: [...seen, ...passing.values()] };
}
