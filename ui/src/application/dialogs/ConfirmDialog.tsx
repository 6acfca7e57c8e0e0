import { revisionsOf } from '../../api/application';
import { api, send, urlOf } from '../../api/client';
import { useWrite } from '../../api/query';
import { Dialog } from '../../components/Dialog';
import { useCurrent } from '../context';
import { keyOf } from '../objects';
import { DELETION_APPROVED } from '../state';
import { Consequences, useConsequences } from './Consequences';
import { revisionParams } from './recheck';

/** For objects with `Prune=confirm` or `Delete=confirm`, which hold a sync or a deletion. */
export function ConfirmDialog({ onClose }: { onClose: () => void }) {
  const { app, route, scope } = useCurrent();
  const { operation, syncResult } = app.status?.operationState ?? {};
  const ofSync = {
    of: 'sync',
    prune: true,
    syncOptions: operation?.sync?.syncOptions?.join() || ',',
    ...revisionParams(app.spec, revisionsOf(syncResult)),
  };
  const isDeletion = !!app.metadata.deletionTimestamp;
  const { items, error } = useConsequences(isDeletion ? { of: 'deletion' } : ofSync);
  const chosen = isDeletion ? undefined : operation?.sync?.resources?.map(keyOf);
  const going = items?.filter(
    (item) =>
      (item.fate === 'AwaitsConfirmation' || item.fate === 'Deleted') && (chosen?.includes(keyOf(item)) ?? true),
  );
  const confirm = useWrite(async () => {
    // By the server's clock: a time in the future would confirm later deletions too.
    const date = (await send(urlOf('api/version'), { cache: 'no-store' })).headers.get('Date');
    const now = (date ? new Date(date) : new Date()).toISOString().replace(/\.\d+/, '');
    await api.patch(route, {
      ...scope,
      patchType: 'merge',
      patch: JSON.stringify({ metadata: { annotations: { [DELETION_APPROVED]: now } } }),
    });
  });
  return (
    <Dialog
      title="Confirm the deletions"
      description="Some of these objects ask that a person agrees before they are deleted."
      onClose={onClose}
      error={confirm.error}
      submit={{
        label: 'Delete them',
        danger: true,
        disabled: !going?.length,
        busy: confirm.isPending,
        run: () => confirm.mutate(undefined, { onSuccess: onClose }),
      }}
    >
      <Consequences items={going?.map((item) => ({ ...item, fate: 'Deleted' }))} error={error} />
    </Dialog>
  );
}
