import {
  ChevronsDownUp,
  ChevronsUpDown,
  List as ListIcon,
  Network,
  PackageOpen,
  SearchX,
  TriangleAlert,
} from 'lucide-react';
import { useDeferredValue, useMemo, useState } from 'react';
import { Button } from '../../components/Button';
import { SearchField } from '../../components/Field';
import { Empty, Note } from '../../components/States';
import { Segmented } from '../../components/Tabs';
import { remember } from '../../shell/preferences';
import { useAddress } from '../address';
import { useCurrent } from '../context';
import { plural } from '../state';
import { Graph } from './Graph';
import { List } from './List';
import { concernOf, find } from './model';
import { visibleRows } from './rows';
import './Resources.css';

export function Resources({ shape, selected }: { shape: 'tree' | 'list'; selected: string | undefined }) {
  const { app, forest, treeError } = useCurrent();
  const { filter, tab, change, inspect } = useAddress();
  const [typed, setTyped] = useState(filter);
  const [onlyConcerns, setOnlyConcerns] = useState(false);
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  const text = useDeferredValue(typed);
  const rows = useMemo(
    () => visibleRows(forest.roots, { text, onlyConcerns }, folded),
    [forest, text, onlyConcerns, folded],
  );
  const concerns = useMemo(() => [...forest.byKey.values()].filter((item) => concernOf(item) > 0).length, [forest]);
  const type = (next: string) => {
    setTyped(next);
    change({ resource: next }, { replace: true });
  };
  const onFold = (key: string) => {
    const next = new Set(folded);
    if (!next.delete(key)) next.add(key);
    setFolded(next);
  };
  const clear = () => {
    type('');
    setOnlyConcerns(false);
  };
  const View = shape === 'tree' ? Graph : List;
  return (
    <>
      <div className="view-tools">
        <SearchField label="Filter the resources" placeholder="Filter, or kind:Pod" value={typed} onChange={type} />
        {(concerns > 0 || onlyConcerns) && (
          <Button
            icon={TriangleAlert}
            className="toggle"
            aria-pressed={onlyConcerns}
            onClick={() => setOnlyConcerns(!onlyConcerns)}
          >
            {concerns.toLocaleString('en')} not settled
          </Button>
        )}
        <span className="faint spacer" role="status">
          {(text || onlyConcerns) && plural(rows.filter((row) => row.matches).length, 'result')}
        </span>
        {folded.size > 0 ? (
          <Button variant="quiet" icon={ChevronsUpDown} label="Unfold all" onClick={() => setFolded(new Set())} />
        ) : (
          <Button
            variant="quiet"
            icon={ChevronsDownUp}
            label="Fold all"
            onClick={() => setFolded(new Set(forest.roots.map(({ key }) => key)))}
          />
        )}
        <Segmented
          label="Show as"
          iconsOnly
          value={shape}
          tabs={[
            { id: 'tree', label: 'Tree', icon: Network },
            { id: 'list', label: 'List', icon: ListIcon },
          ]}
          onChange={(view) => {
            remember('resources', view);
            change({ view });
          }}
        />
      </div>
      {treeError && forest.roots.length > 0 && (
        <Note tone="warn">
          Only the last known objects are shown, since the cluster cannot be read: {treeError.message}
        </Note>
      )}
      {rows.length > 0 ? (
        <View
          rows={rows}
          selected={selected && find(forest, selected)?.key}
          onOpen={(key) => inspect(key, tab)}
          onFold={onFold}
        />
      ) : forest.roots.length > 0 ? (
        <Empty icon={SearchX} title="No resource matches" action={<Button onClick={clear}>Clear the filter</Button>}>
          Filter by words of a kind or a name, or by kind:, health:, sync: and namespace:.
        </Empty>
      ) : (
        <Empty icon={PackageOpen} title="No resources">
          {app.status?.sync?.status === 'Synced'
            ? 'The sources declare nothing. Check the path and the revision under Details.'
            : 'They appear here once the sources have been rendered.'}
        </Empty>
      )}
    </>
  );
}
