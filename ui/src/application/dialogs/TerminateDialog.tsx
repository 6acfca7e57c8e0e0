import { useEffect, useState } from 'react';
import { api } from '../../api/client';
import { useWrite } from '../../api/query';
import { Dialog } from '../../components/Dialog';
import { useCurrent } from '../context';
import { isSyncing, isUnderWay } from '../state';
import { FateList } from './Consequences';

export function TerminateDialog({ onClose }: { onClose: () => void }) {
  const { app, route, scope } = useCurrent();
  const terminate = useWrite(() => api.delete(`${route}/operation`, scope));
  const results = (isUnderWay(app) && app.status?.operationState?.syncResult?.resources) || [];
  const hooks = results.filter(({ hookType, hookPhase }) => hookType && hookPhase === 'Running');
  // The sync that follows this one is not the one that the user meant.
  const [isOver, setOver] = useState(false);
  const hasEnded = !isSyncing(app);
  useEffect(() => setOver((was) => was || hasEnded), [hasEnded]);
  return (
    <Dialog
      title={`Terminate the sync of ${app.metadata.name}`}
      description={
        isOver ? 'It has ended meanwhile.' : 'What it has applied stays as it is, and its later waves do not run.'
      }
      onClose={onClose}
      error={terminate.error}
      submit={{
        label: 'Terminate',
        danger: true,
        disabled: isOver,
        busy: terminate.isPending,
        run: () => terminate.mutate(undefined, { onSuccess: onClose }),
      }}
    >
      {hooks.length > 0 && <FateList items={hooks.map((hook) => ({ ...hook, fate: 'Deleted' }))} />}
    </Dialog>
  );
}
