import { ScrollText } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { urlOf } from '../../api/client';
import { useGet } from '../../api/query';
import { Checkbox, SearchField } from '../../components/Field';
import { Empty, Loaded } from '../../components/States';
import { useCurrent } from '../context';
import { infoOf, isPod, objectQuery, type TreeNode } from '../objects';
import { withDescendants, type Item } from '../tree/model';
import { LogLines } from './LogLines';
import './Logs.css';

interface Pod {
  metadata?: { annotations?: Record<string, string> };
  spec?: { containers?: { name: string }[]; initContainers?: { name: string }[] };
}

/** The server's default limit for one request. */
const MOST_PODS = 10;
const TAIL_LINES = 1000;

export const podsBelow = (item: Item) =>
  withDescendants(item)
    .map(({ node }) => node)
    .filter((node) => isPod(node) && node.uid);

/** Pods of the same containers share an answer, so the log stays open as one replaces another. */
function useContainers(pod: TreeNode) {
  const { route, scope } = useCurrent();
  const query = useGet<{ manifest: string }>(
    `${route}/resource`,
    { ...scope, ...objectQuery(pod) },
    { placeholderData: (last) => last },
  );
  const { metadata, spec } = JSON.parse(query.data?.manifest ?? '{}') as Pod;
  const names = [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])].map(({ name }) => name);
  return { query, names, usual: metadata?.annotations?.['kubectl.kubernetes.io/default-container'] };
}

function Picker({
  label,
  value,
  onChange,
  children,
}: {
  label: string;
  value: string;
  onChange: (value: string) => void;
  children: ReactNode;
}) {
  return (
    <select
      className="input"
      aria-label={label}
      title={label}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    >
      {children}
    </select>
  );
}

function Viewer({
  item,
  pods,
  first,
  children,
}: {
  item: Item;
  pods: TreeNode[];
  first: TreeNode;
  children?: ReactNode;
}) {
  const { route, scope } = useCurrent();
  const [choice, setChoice] = useState({ pod: '', container: '', follow: true, previous: false, reads: 0 });
  const [filter, setFilter] = useState('');
  const choose = (changes: Partial<typeof choice>) => setChoice({ ...choice, ...changes });
  const fitsAll = pods.length > 1 && pods.length <= MOST_PODS;
  const pod = pods.find(({ name }) => name === choice.pod) ?? (fitsAll ? undefined : first);
  const { query, names, usual } = useContainers(pod ?? first);
  const container = [choice.container, usual].find((name) => name && names.includes(name)) ?? names[0];
  const follow = choice.follow && !choice.previous;
  const { group, kind, namespace, name } = pod ?? item.node;
  const url = urlOf(`${route}/logs`, {
    ...scope,
    group,
    kind,
    namespace,
    resourceName: name,
    container,
    follow,
    previous: choice.previous,
    tailLines: TAIL_LINES,
  });
  // A stream covers the containers that ran when it began.
  const runs = (pod ? [pod] : pods).map((it) => [it.uid, infoOf(it, 'Restart Count'), infoOf(it, 'Status Reason')]);
  return (
    <div className="logs">
      <div className="view-tools">
        {children}
        {pods.length > 1 && (
          <Picker label="Pod" value={pod?.name ?? ''} onChange={(pod) => choose({ pod })}>
            {fitsAll && <option value="">All {pods.length} Pods</option>}
            {pods.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </Picker>
        )}
        {names.length > 1 && (
          <Picker label="Container" value={container ?? ''} onChange={(container) => choose({ container })}>
            {names.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </Picker>
        )}
        <SearchField label="Filter the lines" placeholder="Filter, or !hide" value={filter} onChange={setFilter} />
        <Checkbox
          label="Follow"
          checked={follow}
          disabled={choice.previous}
          onChange={(follow) => choose({ follow })}
        />
        <Checkbox
          label="Previous"
          title="The log from before the container's last restart"
          checked={choice.previous}
          onChange={(previous) => choose({ previous })}
        />
      </div>
      <Loaded query={query}>
        {() => (
          <LogLines
            key={[url, choice.reads, follow && runs].join()}
            url={url}
            filter={filter}
            isMixed={!pod}
            follows={follow}
            onReload={() => choose({ reads: choice.reads + 1 })}
          />
        )}
      </Loaded>
    </div>
  );
}

/** The logs of a Pod, or of those that an object owns. `children` are further tools. */
export function Logs({ item, children }: { item: Item | undefined; children?: ReactNode }) {
  const pods = item ? podsBelow(item) : [];
  if (!item || !pods[0])
    return (
      <Empty icon={ScrollText} title="No Pods">
        Logs appear here once a Pod exists.
      </Empty>
    );
  return (
    <Viewer item={item} pods={pods} first={pods[0]}>
      {children}
    </Viewer>
  );
}

export function ApplicationLogs() {
  const { forest } = useCurrent();
  const [chosen, choose] = useState('');
  const workloads = forest.roots.filter((item) => podsBelow(item).length > 0);
  const item = workloads.find(({ key }) => key === chosen) ?? workloads[0];
  return (
    <Logs item={item}>
      <Picker label="Workload" value={item?.key ?? ''} onChange={choose}>
        {workloads.map(({ key, node }) => (
          <option key={key} value={key}>
            {node.kind} {node.name}
          </option>
        ))}
      </Picker>
    </Logs>
  );
}
