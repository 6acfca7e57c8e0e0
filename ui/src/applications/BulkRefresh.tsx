import { useState } from 'react';
import { api, path } from '../api/client';
import { Dialog } from '../components/Dialog';
import { Checkbox } from '../components/Field';
import { toast } from '../components/toast';
import { useBatch } from './batch';
import { BulkList } from './BulkList';
import { counted, keyOf, type Row } from './overview';

export interface BulkProps {
  rows: Row[];
  onClose: () => void;
  /** All have succeeded. */
  onDone: () => void;
}

export function BulkRefresh({ rows, onClose, onDone }: BulkProps) {
  const [isHard, setHard] = useState(false);
  const { outcomes, isRunning, run } = useBatch();
  const what = counted(rows.length, 'Application');
  const refresh = async () => {
    const ask = (row: Row) =>
      api.get(path`api/v1/applications/${row.name}`, {
        appNamespace: row.namespace,
        refresh: isHard ? 'hard' : 'normal',
      });
    if (!(await run(rows.map((row) => [keyOf(row), () => ask(row)])))) return;
    toast(`Refreshed ${what}`);
    onDone();
  };
  return (
    <Dialog
      title={`Refresh ${what}`}
      description="Looks for new commits and versions now. Automated syncs may follow."
      onClose={onClose}
      submit={outcomes && !isRunning ? undefined : { label: 'Refresh', busy: isRunning, run: () => void refresh() }}
      footer={outcomes && <span className="muted">{`${outcomes.size} of ${rows.length}`}</span>}
    >
      <Checkbox
        label="Hard refresh"
        hint="Also renders the manifests anew."
        checked={isHard}
        onChange={setHard}
        disabled={!!outcomes}
      />
      <BulkList rows={rows} outcomes={outcomes} done="Refreshed" />
    </Dialog>
  );
}
