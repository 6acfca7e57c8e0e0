import type { Request } from '../context';
import { ConfirmDialog } from './ConfirmDialog';
import { DeleteDialog } from './DeleteDialog';
import { EditDialog } from './EditDialog';
import { RollbackDialog } from './RollbackDialog';
import { SyncDialog } from './SyncDialog';
import { TerminateDialog } from './TerminateDialog';

export function Dialogs({ request, onClose }: { request: Request; onClose: () => void }) {
  switch (request.dialog) {
    case 'sync':
      return <SyncDialog only={request.only} prune={request.prune} onClose={onClose} />;
    case 'rollback':
      return <RollbackDialog entry={request.entry} onClose={onClose} />;
    case 'terminate':
      return <TerminateDialog onClose={onClose} />;
    case 'edit':
      return <EditDialog onClose={onClose} />;
    case 'delete':
      return <DeleteDialog onClose={onClose} />;
    case 'confirm':
      return <ConfirmDialog onClose={onClose} />;
  }
}
