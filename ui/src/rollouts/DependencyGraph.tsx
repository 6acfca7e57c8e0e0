import { Graph, layout } from '@dagrejs/dagre';
import { Boxes, CircleHelp, Hourglass, OctagonAlert } from 'lucide-react';
import { useId, useMemo } from 'react';
import { Link } from 'react-router';
import { applicationLink } from '../api/application';
import { useViewport } from '../application/tree/viewport';
import { Zoom } from '../application/tree/Zoom';
import { Note } from '../components/States';
import { HealthBadge, healthLook, SyncBadge, syncLook } from '../components/Status';
import type { Outline } from './collection';
import { placeOf, type Edge } from './dependencies';
import './DependencyGraph.css';

const CARD = { width: 248, height: 52 };
/** The layout takes time that grows faster than the graph. */
const MOST_EDGES = 300;
const TALLEST_IN_A_CARD = 420;

function layOut(edges: Edge[]) {
  const graph = new Graph().setGraph({ rankdir: 'LR', nodesep: 14, ranksep: 72, marginx: 24, marginy: 24 });
  for (const { from, to } of edges)
    graph
      .setNode(from, { ...CARD })
      .setNode(to, { ...CARD })
      .setEdge(from, to, {});
  layout(graph);
  const cards = new Map(
    graph.nodes().map((name) => {
      const { x, y } = graph.node(name) as { x: number; y: number };
      return [name, { x: x - CARD.width / 2, y: y - CARD.height / 2 }];
    }),
  );
  const paths = edges.map((edge) => {
    const [from = { x: 0, y: 0 }, to = from] = [cards.get(edge.from), cards.get(edge.to)];
    const { points } = graph.edge(edge.from, edge.to) as { points: { x: number; y: number }[] };
    // An edge that skips a column bends around its cards. One of a cycle runs backwards, just as it was laid out.
    const start = { x: from.x + CARD.width, y: from.y + CARD.height / 2 };
    const end = { x: to.x - 2, y: to.y + CARD.height / 2 };
    const around = points
      .slice(2, -2)
      .filter((_, index) => index % 2 === 0)
      .flatMap(({ x, y }) => [
        { x: x - CARD.width / 2, y },
        { x: x + CARD.width / 2, y },
      ]);
    const stops = end.x > start.x ? [start, ...around, end] : points;
    const curves = stops.map(({ x, y }, index) => {
      const last = stops[index - 1];
      return last ? `C${(last.x + x) / 2} ${last.y} ${(last.x + x) / 2} ${y} ${x} ${y}` : `M${x} ${y}`;
    });
    return { ...edge, d: curves.join('') };
  });
  const { width, height } = graph.graph() as { width: number; height: number };
  return { cards, paths, width, height };
}

const has = (app: Outline | undefined, type: string) =>
  app?.status?.conditions?.some((condition) => condition.type === type);
const isWell = (app: Outline | undefined) =>
  app?.status?.health?.status === 'Healthy' && app.status.sync?.status === 'Synced';

function lookOf(app: Outline | undefined) {
  if (!app) return { tone: 'bad', icon: CircleHelp, word: 'Missing, or not yours to see' };
  if (has(app, 'DependencyError')) return { tone: 'bad', icon: OctagonAlert, word: 'Has a cycle or a wrong name' };
  if (has(app, 'DependencyWarning')) return { tone: 'warn', icon: Hourglass, word: 'Waits for a dependency' };
  const [health, sync] = [healthLook(app.status?.health?.status), syncLook(app.status?.sync?.status)];
  return {
    tone: isWell(app) ? undefined : health.tone === 'good' ? sync.tone : health.tone,
    icon: Boxes,
    word: `${health.word} · ${sync.word}`,
  };
}

interface Props {
  edges: Edge[];
  apps: ReadonlyMap<string, Outline>;
  /** The `namespace/name` to set off. */
  current?: string;
  /** Takes the room that is left, and not the graph's own height. */
  fills?: boolean;
}

export function DependencyGraph({ edges, apps, current, fills }: Props) {
  // Statuses change far more often than the shape.
  const shape = JSON.stringify(edges.slice(0, MOST_EDGES));
  const drawn = useMemo(() => layOut(JSON.parse(shape) as Edge[]), [shape]);
  const viewport = useViewport(drawn);
  const { ref, scale, handlers } = viewport;
  const arrow = useId();
  const isLarge = fills || drawn.height > TALLEST_IN_A_CARD;
  return (
    <>
      {edges.length > MOST_EDGES && (
        <Note>
          {MOST_EDGES} of {edges.length} dependencies are drawn. Search under Dependencies to see those of some
          Applications.
        </Note>
      )}
      <div
        className="canvas-frame dependency-graph"
        style={fills ? undefined : { flex: 'none', height: Math.min(drawn.height + 2, TALLEST_IN_A_CARD) }}
      >
        <div ref={ref} className="canvas" role="group" aria-label="Graph of dependencies" tabIndex={0} {...handlers}>
          <div className="canvas-extent" style={{ width: drawn.width * scale, height: drawn.height * scale }}>
            <div className="canvas-content" style={{ scale }}>
              <svg className="edges" aria-hidden>
                <marker
                  id={arrow}
                  viewBox="0 0 8 8"
                  refX="7"
                  refY="4"
                  markerWidth="8"
                  markerHeight="8"
                  markerUnits="userSpaceOnUse"
                  orient="auto"
                >
                  <path d="M1 1 7 4 1 7z" />
                </marker>
                {drawn.paths.map(({ from, to, d }, index) => (
                  <path
                    key={index}
                    d={d}
                    markerEnd={`url(#${arrow})`}
                    data-holds={(has(apps.get(to), 'DependencyWarning') && !isWell(apps.get(from))) || undefined}
                  />
                ))}
              </svg>
              {[...drawn.cards]
                .sort(([, a], [, b]) => a.x - b.x || a.y - b.y)
                .map(([name, { x, y }]) => {
                  const [app, place] = [apps.get(name), placeOf(name)];
                  const { tone, icon: Icon, word } = lookOf(app);
                  const needs = drawn.paths.filter(({ to }) => to === name).map(({ from }) => placeOf(from).name);
                  return (
                    <Link
                      key={name}
                      to={applicationLink(place)}
                      className="node"
                      title={name}
                      data-card
                      data-tone={tone}
                      data-ghost={!app || undefined}
                      aria-current={name === current || undefined}
                      style={{ left: x, top: y, ...CARD }}
                    >
                      <span className="node-icon">
                        <Icon />
                      </span>
                      <span className="node-text">
                        <strong className="truncate">{place.name}</strong> <span className="truncate">{word}</span>
                      </span>
                      {needs.length > 0 && <span className="visually-hidden">, depends on {needs.join(', ')}</span>}
                      {app && (
                        <span className="marks" aria-hidden>
                          <HealthBadge status={app.status?.health?.status} shape="icon" />
                          <SyncBadge status={app.status?.sync?.status} shape="icon" />
                        </span>
                      )}
                    </Link>
                  );
                })}
            </div>
          </div>
        </div>
        {isLarge && <Zoom viewport={viewport} />}
      </div>
    </>
  );
}
