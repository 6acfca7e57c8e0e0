import { useState } from 'react';
import { api, path } from '../api/client';
import { wakeOf, type Consequence } from '../application/dialogs/Consequences';
import { syncAsShown, useLifetime } from '../application/dialogs/recheck';
import { Dialog } from '../components/Dialog';
import { Checkbox } from '../components/Field';
import { Note } from '../components/States';
import { toast } from '../components/toast';
import { useBatch } from './batch';
import { BulkList } from './BulkList';
import type { BulkProps } from './BulkRefresh';
import { counted, keyOf, type Row } from './overview';
import { lossesOf, useSyncPreviews, type Preview } from './syncPreview';

const FATES: Record<Consequence['fate'], string> = {
  Deleted: 'Deletes',
  MayBeDeleted: 'May delete',
  AwaitsConfirmation: 'Deletes once confirmed',
  Recreated: 'Recreates',
  MayBeRecreated: 'May recreate',
  Replaced: 'Replaces',
  Spared: 'Spares',
};

function Details({ row, preview, prune }: { row: Row; preview: Preview | undefined; prune: boolean }) {
  if (preview?.obstacle)
    return <p className="muted">Left out, since what it would delete is not known: {preview.obstacle}</p>;
  return (
    <>
      {preview?.losses.map(({ fate, group, kind, namespace, name }) => (
        <p key={[group, kind, namespace, name].join('/')} className="bulk-loss">
          <span className="chip" data-tone="bad">
            {FATES[fate]}
          </span>{' '}
          {kind} <code>{namespace ? `${namespace}/${name}` : name}</code>{' '}
          {wakeOf({ group, kind, namespace, name }, undefined)}
        </p>
      ))}
      {!prune && row.leftOver > 0 && (
        <p className="faint">Keeps {counted(row.leftOver, 'object')} that it no longer declares.</p>
      )}
    </>
  );
}

export default function BulkSync({ rows, onClose, onDone }: BulkProps) {
  const [prune, setPrune] = useState(false);
  const previews = useSyncPreviews(rows, prune);
  const { outcomes, isRunning, run } = useBatch();
  const previewOf = (row: Row) => previews.get(keyOf(row));
  const isChecking = previews.size < rows.length;
  const ready = rows.filter((row) => !previewOf(row)?.obstacle);
  const losses = [...previews.values()].flatMap((preview) => preview.losses).length;
  const weight = (row: Row) => (previewOf(row)?.losses.length ? 2 : previewOf(row)?.obstacle ? 1 : 0);

  const lifetime = useLifetime();
  const syncOne = async (row: Row) => {
    const shown = previewOf(row)?.losses ?? [];
    if (!prune && shown.length === 0 && (await lossesOf(row, prune)).length === 0) {
      await api.post(path`api/v1/applications/${row.name}/sync`, { appNamespace: row.namespace });
      return;
    }
    const question = { of: 'sync', prune };
    if (!(await syncAsShown({ app: row, body: { prune }, question, shown, signal: lifetime() })))
      throw new Error('Not synced: it would now delete more than was shown. Open this dialog again.');
  };
  const sync = async () => {
    if (!(await run(ready.map((row) => [keyOf(row), () => syncOne(row)])))) return;
    toast(`Syncing ${counted(ready.length, 'Application')}`);
    onDone();
  };
  const submit = {
    label: ready.length < rows.length ? `Sync ${ready.length} of ${rows.length}` : 'Sync',
    danger: losses > 0,
    busy: isRunning || isChecking,
    disabled: ready.length === 0,
    run: () => void sync(),
  };
  const progress = outcomes
    ? `${outcomes.size} of ${ready.length}`
    : isChecking && `Checked ${previews.size} of ${rows.length}`;

  return (
    <Dialog
      title={`Sync ${counted(rows.length, 'Application')}`}
      description="Each syncs to its target revision now, without waiting for its turn in a rollout."
      onClose={onClose}
      submit={outcomes && !isRunning ? undefined : submit}
      footer={<span className="muted">{progress}</span>}
    >
      <Checkbox
        label="Prune"
        hint="Deletes the objects that are no longer declared."
        checked={prune}
        onChange={setPrune}
        disabled={!!outcomes}
      />
      {losses > 0 && <Note tone="warn">This deletes or replaces {counted(losses, 'object')}, listed below.</Note>}
      {prune && !isChecking && losses === 0 && ready.length > 0 && <Note>There is nothing to prune.</Note>}
      <BulkList
        rows={rows.toSorted((a, b) => weight(b) - weight(a))}
        outcomes={outcomes}
        done="Started"
        details={(row) => <Details row={row} preview={previewOf(row)} prune={prune} />}
      />
    </Dialog>
  );
}
