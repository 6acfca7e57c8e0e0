import { useMemo } from 'react';
import { useOutlines, type Outline } from './collection';
import { edgesAround, edgesOf, nameOf, type Place } from './dependencies';
import { DependencyGraph } from './DependencyGraph';

/** What these Applications wait for and what waits for them, if there is any such thing. */
export function DependencyCard({ names, apps }: { names: string[]; apps: ReadonlyMap<string, Outline> | undefined }) {
  const all = useMemo(() => edgesOf(apps?.values() ?? []), [apps]);
  const edges = edgesAround(names, all);
  if (!apps || edges.length === 0) return null;
  return (
    <section className="card whole dependency-card">
      <h2>
        Dependencies <span className="faint">Each waits for those that point to it</span>
      </h2>
      <DependencyGraph edges={edges} apps={apps} current={names.length === 1 ? names[0] : undefined} />
    </section>
  );
}

export function Neighbours({ app }: { app: Place }) {
  return <DependencyCard names={[nameOf(app)]} apps={useOutlines().items} />;
}
