import { useState } from 'react';
import { api } from '../../api/client';
import { useWrite } from '../../api/query';
import { Dialog } from '../../components/Dialog';
import { SelectField, TextField } from '../../components/Field';
import { Note } from '../../components/States';
import { toast } from '../../components/toast';
import { useCurrent } from '../context';
import { objectQuery } from '../objects';
import { automationOf } from '../state';
import { withDescendants, type Item } from '../tree/model';
import { FateList, ownedBy, wakeOf, type Consequence } from './Consequences';

export function DeleteObjectDialog({ item, onClose }: { item: Item; onClose: () => void }) {
  const { app, route, scope } = useCurrent();
  const { node, declared } = item;
  const [way, setWay] = useState('foreground');
  const [typed, setTyped] = useState('');
  const remove = useWrite(() =>
    api.delete(`${route}/resource`, {
      ...scope,
      ...objectQuery(node),
      force: way === 'force',
      orphan: way === 'orphan',
    }),
  );
  // Kubernetes deletes the Endpoints of a Service even when told to orphan.
  const going = new Set([
    item,
    ...ownedBy(item).filter((owned) => way !== 'orphan' || owned.node.kind === 'Endpoints'),
  ]);
  const reason = way === 'orphan' ? 'it loses its owner' : "unless the StatefulSet's retention policy says Delete";
  const fates = withDescendants(item).map((it): Consequence =>
    going.has(it) ? { ...it.node, fate: 'Deleted' } : { ...it.node, fate: 'Spared', reason },
  );
  // Its owner replaces such a Pod, so deleting it is routine.
  const isRoutine = node.kind === 'Pod' && !!node.parentRefs?.length;
  const beyond = wakeOf(node, undefined);
  const run = () =>
    remove.mutate(undefined, {
      onSuccess: () => {
        toast(`${node.kind} ${node.name} is being deleted`);
        onClose();
      },
    });
  return (
    <Dialog
      title={`Delete ${node.kind} ${node.name}`}
      onClose={onClose}
      error={remove.error}
      submit={{
        label: 'Delete',
        danger: true,
        busy: remove.isPending,
        disabled: !isRoutine && typed !== node.name,
        run,
      }}
    >
      <SelectField label="How" value={way} onChange={setWay}>
        <option value="foreground">After all that it owns</option>
        <option value="force">At once, without a grace period</option>
        <option value="orphan">Alone, leaving what it owns</option>
      </SelectField>
      <FateList items={fates} orphans />
      {beyond && <Note tone="warn">It goes {beyond}.</Note>}
      {declared && !declared.hook && !declared.requiresPruning && (
        <Note>
          The sources still declare it, so{' '}
          {automationOf(app.spec)?.selfHeal ? 'it is created again at once' : 'the next sync creates it again'}.
        </Note>
      )}
      {!isRoutine && (
        <TextField label={`Type ${node.name} to confirm`} data-autofocus value={typed} onChange={setTyped} />
      )}
    </Dialog>
  );
}
