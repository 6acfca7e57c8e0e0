import { CircleStop, Ellipsis, Pencil, RefreshCw, RotateCw, Trash2 } from 'lucide-react';
import { api } from '../api/client';
import { useWrite } from '../api/query';
import { Button } from '../components/Button';
import { Menu } from '../components/Menu';
import { toast, toastError } from '../components/toast';
import { useCurrent, useMay } from './context';
import { isSyncing } from './state';

export function Buttons() {
  const { app, route, scope, open } = useCurrent();
  const [maySync, mayUpdate, mayDelete] = [useMay('sync'), useMay('update'), useMay('delete')];
  const refresh = useWrite((depth: string) => api.get(route, { ...scope, refresh: depth }));
  const ask = (depth: string) =>
    refresh.mutate(depth, { onError: toastError, onSuccess: () => toast(`${app.metadata.name} is refreshed`) });
  return (
    <>
      <Button icon={RotateCw} busy={refresh.isPending} title="Look for new commits now" onClick={() => ask('normal')}>
        Refresh
      </Button>
      {maySync && isSyncing(app) && (
        <Button
          icon={CircleStop}
          disabled={app.status?.operationState?.phase === 'Terminating'}
          onClick={() => open({ dialog: 'terminate' })}
        >
          Terminate
        </Button>
      )}
      {maySync && !isSyncing(app) && !app.metadata.deletionTimestamp && (
        <Button variant="primary" icon={RefreshCw} onClick={() => open({ dialog: 'sync' })}>
          Sync
        </Button>
      )}
      <Menu
        icon={Ellipsis}
        label="More actions"
        items={[
          { label: 'Hard refresh', icon: RotateCw, disabled: refresh.isPending, run: () => ask('hard') },
          mayUpdate && { label: 'Edit', icon: Pencil, run: () => open({ dialog: 'edit' }) },
          mayDelete && {
            label: 'Delete',
            icon: Trash2,
            danger: true,
            separated: true,
            run: () => open({ dialog: 'delete' }),
          },
        ]}
      />
    </>
  );
}
