import { CircleCheck, CircleDashed, X } from 'lucide-react';
import { useEffect, useMemo, useRef } from 'react';
import { Button } from '../../components/Button';
import { CopyButton } from '../../components/CopyButton';
import { Empty, Loaded } from '../../components/States';
import { Tabs } from '../../components/Tabs';
import { useAddress } from '../address';
import { useCurrent, useMay } from '../context';
import { useFollowing } from '../following';
import { objectQuery, type ManagedObject, type TreeNode } from '../objects';
import { KindIcon } from '../parts';
import { find, type Item } from '../tree/model';
import { Code } from './Code';
import { Diff } from './Diff';
import { Events } from './Events';
import { Logs, podsBelow } from './Logs';
import { readState, toYaml } from './manifest';
import { ObjectButtons } from './ObjectButtons';
import { Summary } from './Summary';
import './Panel.css';

function Manifest({ json, label }: { json: string | undefined; label: string }) {
  const yaml = useMemo(() => toYaml(readState(json)), [json]);
  if (!yaml)
    return (
      <Empty icon={CircleDashed} title="Not declared">
        The sources do not declare this object any more.
      </Empty>
    );
  return (
    <div className="manifest">
      <CopyButton text={yaml} label="Copy the YAML" />
      <Code yaml={yaml} label={label} />
    </div>
  );
}

function Live({ node }: { node: TreeNode }) {
  const { route, scope } = useCurrent();
  const query = useFollowing<{ manifest: string }>(
    `${route}/resource`,
    { ...scope, ...objectQuery(node) },
    node.resourceVersion,
  );
  return <Loaded query={query}>{({ manifest }) => <Manifest json={manifest} label="Live manifest" />}</Loaded>;
}

function Declared({ node, asDiff }: { node: TreeNode; asDiff: boolean }) {
  const { app, route, scope } = useCurrent();
  const { group, kind, namespace, name } = node;
  const version = [app.metadata.resourceVersion, node.resourceVersion].join();
  const query = useFollowing<{ items?: ManagedObject[] }>(
    `${route}/managed-resources`,
    { ...scope, group, kind, namespace, name },
    version,
  );
  return (
    <Loaded query={query}>
      {({ items }) => {
        const object = items?.find((item) => item.group === group && item.namespace === namespace);
        if (!asDiff) return <Manifest json={object?.targetState} label="Desired manifest" />;
        return object?.modified ? (
          <Diff object={object} />
        ) : (
          <Empty icon={CircleCheck} tone="good" title="Nothing differs">
            A sync would leave it as it is.
          </Empty>
        );
      }}
    </Loaded>
  );
}

function Contents({ item }: { item: Item }) {
  const { tab: wanted, change } = useAddress();
  const mayReadLogs = useMay('get', 'logs');
  const { node, declared } = item;
  const [exists, isCompared] = [!!node.uid, !!declared && !declared.hook];
  const tabs = [
    { id: 'summary', label: 'Summary' },
    isCompared && { id: 'diff', label: 'Diff', note: declared?.status === 'OutOfSync' ? 'differs' : undefined },
    isCompared && { id: 'desired', label: 'Desired' },
    exists && { id: 'manifest', label: 'Live' },
    exists && { id: 'events', label: 'Events' },
    mayReadLogs && podsBelow(item).length > 0 && { id: 'logs', label: 'Logs' },
  ].filter((tab) => !!tab);
  const tab = tabs.find(({ id }) => id === wanted)?.id ?? 'summary';
  return (
    <>
      <Tabs label="About the resource" tabs={tabs} value={tab} onChange={(tab) => change({ tab }, { replace: true })} />
      <div className="panel-body" data-tab={tab} role="tabpanel" aria-label={tab} tabIndex={0}>
        {tab === 'summary' && <Summary item={item} />}
        {(tab === 'diff' || tab === 'desired') && <Declared node={node} asDiff={tab === 'diff'} />}
        {tab === 'manifest' && <Live node={node} />}
        {tab === 'events' && <Events of={node} />}
        {tab === 'logs' && <Logs item={item} />}
      </div>
    </>
  );
}

/** One object, beside the page. It takes the focus, and gives it back when it closes. */
export function Panel({ objectKey }: { objectKey: string }) {
  const { forest } = useCurrent();
  const { inspect } = useAddress();
  const ref = useRef<HTMLElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    ref.current?.focus();
    return () => {
      if (opener instanceof HTMLElement && document.activeElement === document.body)
        opener.focus({ preventScroll: true });
    };
  }, []);
  const item = find(forest, objectKey);
  const [, kind = '', namespace, name] = objectKey.split('/');
  return (
    <aside
      ref={ref}
      className="panel"
      aria-label={`${kind} ${name ?? ''}`}
      tabIndex={-1}
      onKeyDown={({ key, target }) => {
        if (key === 'Escape' && !(target as Element).closest('dialog, [popover], input')) inspect(undefined);
      }}
    >
      <div className="panel-head">
        <span className="node-icon">
          <KindIcon kind={kind} />
        </span>
        <div className="panel-title">
          <h2 className="truncate" title={name}>
            {name}
          </h2>
          <p className="faint truncate">
            {kind}
            {namespace && ` in ${namespace}`}
          </p>
        </div>
        {item && <ObjectButtons item={item} />}
        <Button variant="quiet" icon={X} label="Close the panel" onClick={() => inspect(undefined)} />
      </div>
      {item ? (
        <Contents item={item} />
      ) : (
        <Empty icon={CircleDashed} title="Not in this Application">
          It has been deleted, or has yet to be created.
        </Empty>
      )}
    </aside>
  );
}
