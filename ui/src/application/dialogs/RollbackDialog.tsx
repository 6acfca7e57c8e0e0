import { useState } from 'react';
import { revisionsOf, sourcesOf, type HistoryEntry } from '../../api/application';
import { api } from '../../api/client';
import { useWrite } from '../../api/query';
import { Dialog } from '../../components/Dialog';
import { Checkbox } from '../../components/Field';
import { Note } from '../../components/States';
import { RelativeTime } from '../../components/Time';
import { useAddress } from '../address';
import { CommitLine } from '../Commit';
import { useCurrent, useMay } from '../context';
import { Differences } from '../object/Differences';
import { automationOf, setOf } from '../state';
import { Consequences, isLoss, useConsequences } from './Consequences';
import { revisionParams } from './recheck';

export function RollbackDialog({ entry, onClose }: { entry: HistoryEntry; onClose: () => void }) {
  const { app, route, scope } = useCurrent();
  const { show } = useAddress();
  const mayUpdate = useMay('update');
  const [prune, setPrune] = useState(false);
  const [showsDiff, setShowsDiff] = useState(false);
  const { items, error } = useConsequences({ of: 'rollback', id: entry.id, prune });
  const [isAutomated, set, sources] = [!!automationOf(app.spec), setOf(app), sourcesOf(entry)];
  const rollBack = useWrite(async () => {
    const patch = JSON.stringify({ spec: { syncPolicy: { automated: { enabled: false } } } });
    if (isAutomated) await api.patch(route, { ...scope, patch, patchType: 'merge' });
    await api.post(`${route}/rollback`, { ...scope, id: entry.id, prune });
  });
  // A diff can name other revisions, but not other sources.
  const [then, now] = [sources, sourcesOf(app.spec)].map((all) =>
    JSON.stringify(all.map((it) => ({ ...it, targetRevision: '' }))),
  );
  return (
    <Dialog
      title={`Roll back ${app.metadata.name}`}
      description={
        <>
          To what was synced <RelativeTime time={entry.deployedAt} />. A rollback runs no hooks.
        </>
      }
      size="wide"
      onClose={onClose}
      error={rollBack.error}
      submit={{
        label: isAutomated ? 'Turn off automated sync and roll back' : 'Roll back',
        danger: items?.some(isLoss),
        busy: rollBack.isPending,
        disabled: (isAutomated && !mayUpdate) || (!items && (prune || !error)),
        run: () =>
          rollBack.mutate(undefined, {
            onSuccess: () => {
              onClose();
              show('sync');
            },
          }),
      }}
    >
      {revisionsOf(entry).map((revision, index) => (
        <CommitLine
          key={index}
          app={app.metadata}
          revision={revision}
          source={sources[index]}
          sourceIndex={index}
          versionId={entry.id}
        />
      ))}
      {isAutomated && (
        <Note tone="warn">
          Automated sync would undo the rollback.{' '}
          {mayUpdate
            ? 'It is turned off first, and stays off until someone turns it on under Edit.'
            : 'You may not turn it off, so revert the commit instead.'}
        </Note>
      )}
      {set && (
        <Note tone="warn">
          The set {set} manages this Application, and may bring it forward again. To stay back, revert the commit.
        </Note>
      )}
      <Checkbox label="Prune" hint="Delete what that revision does not declare" checked={prune} onChange={setPrune} />
      <Consequences
        items={items}
        error={error}
        orphans={app.spec.syncPolicy?.syncOptions?.includes('PrunePropagationPolicy=orphan')}
      />
      {then === now && (
        <details className="more" onToggle={(event) => setShowsDiff(event.currentTarget.open)}>
          <summary>What changes</summary>
          <div className="stack">{showsDiff && <Differences at={revisionParams(app.spec, revisionsOf(entry))} />}</div>
        </details>
      )}
    </Dialog>
  );
}
