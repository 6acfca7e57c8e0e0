import { RefreshCcwDot, RotateCw, X } from 'lucide-react';
import { lazy, Suspense, useState, type ComponentType } from 'react';
import { Button } from '../components/Button';
import { policyObject, useCanAny } from '../session/permissions';
import { BulkRefresh, type BulkProps } from './BulkRefresh';
import { number, type Row } from './overview';
import type { Selection } from './selection';

const BulkSync = lazy(() => import('./BulkSync'));

export function BulkBar({ selection }: { selection: Selection }) {
  const { rows } = selection;
  const [open, setOpen] = useState<{ Dialog: ComponentType<BulkProps>; rows: Row[] }>();
  const oneOfEachProject = [...new Map(rows.map((row) => [row.project, row])).values()];
  const maySync = useCanAny(
    'applications',
    'sync',
    [...new Set([...oneOfEachProject, ...rows])].map((row) => policyObject(row.project, row)),
  );
  const clear = () => selection.replace([]);
  return (
    <div className="bulk-bar" role="group" aria-label="Selection">
      <strong>{number(rows.length)} selected</strong>
      <Button icon={RotateCw} onClick={() => setOpen({ Dialog: BulkRefresh, rows })}>
        Refresh
      </Button>
      {maySync && (
        <Button variant="primary" icon={RefreshCcwDot} onClick={() => setOpen({ Dialog: BulkSync, rows })}>
          Sync
        </Button>
      )}
      <Button variant="quiet" icon={X} label="Clear the selection" onClick={clear} />
      <Suspense>{open && <open.Dialog rows={open.rows} onClose={() => setOpen(undefined)} onDone={clear} />}</Suspense>
    </div>
  );
}
