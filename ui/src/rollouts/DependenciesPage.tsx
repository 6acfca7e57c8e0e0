import { SearchX, Workflow } from 'lucide-react';
import { useDeferredValue, useMemo } from 'react';
import { Empty, ErrorState, Loading } from '../components/States';
import { useOutlines } from './collection';
import { edgesAround, edgesOf, placeOf } from './dependencies';
import { DependencyGraph } from './DependencyGraph';
import { Sections, useSearch } from './Sections';

function Found({ text }: { text: string }) {
  const { items: apps, error } = useOutlines();
  const all = useMemo(() => edgesOf(apps?.values() ?? []), [apps]);
  if (!apps) return error ? <ErrorState error={error} /> : <Loading />;
  const names = all.flatMap(({ from, to }) => [from, to]).filter((name) => placeOf(name).name.includes(text));
  const edges = text ? edgesAround(names, all) : all;
  if (edges.length > 0) return <DependencyGraph edges={edges} apps={apps} fills />;
  if (all.length > 0) return <Empty icon={SearchX} title="No Application of that name has a dependency or is one" />;
  return (
    <Empty icon={Workflow} title="No Application depends on another">
      With the annotation <code>headway/depends-on: database</code>, the automated syncs of an Application wait until
      the one named database is done.
    </Empty>
  );
}

export default function DependenciesPage() {
  const search = useSearch();
  return (
    <div className="page dependencies-page">
      <Sections
        title="Dependencies"
        description="The automated syncs of an Application wait for those that point to it."
        search={search}
      />
      <Found text={useDeferredValue(search.value.trim().toLowerCase())} />
    </div>
  );
}
