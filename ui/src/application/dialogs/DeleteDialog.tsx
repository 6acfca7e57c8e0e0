import { useState } from 'react';
import { api } from '../../api/client';
import { useWrite } from '../../api/query';
import { Dialog } from '../../components/Dialog';
import { SelectField, TextField } from '../../components/Field';
import { Note } from '../../components/States';
import { useCurrent } from '../context';
import { plural, setOf } from '../state';
import { Consequences, FateList, isLoss, useConsequences } from './Consequences';

export function DeleteDialog({ onClose }: { onClose: () => void }) {
  const { app, route, scope } = useCurrent();
  const { name, finalizers = [] } = app.metadata;
  const [policy, setPolicy] = useState('foreground');
  const [typed, setTyped] = useState('');
  const cascade = policy !== 'keep';
  const { items, error } = useConsequences({ of: 'deletion' }, cascade);
  const remove = useWrite(() =>
    api.delete(route, { ...scope, cascade, propagationPolicy: cascade ? policy : undefined }),
  );
  const known = app.status?.resources ?? [];
  const [count, set] = [items?.filter(isLoss).length, setOf(app)];
  return (
    <Dialog
      title={`Delete ${name}`}
      size="wide"
      onClose={onClose}
      error={remove.error}
      submit={{
        label: count ? `Delete it and ${plural(count, 'object')}` : 'Delete',
        danger: true,
        busy: remove.isPending,
        disabled: typed !== name || (cascade && !items && !error),
        run: () => remove.mutate(undefined, { onSuccess: onClose }),
      }}
    >
      <SelectField label="Its objects" value={policy} onChange={setPolicy}>
        <option value="foreground">Delete them, and wait for all that they own</option>
        <option value="background">Delete them, without waiting for what they own</option>
        <option value="keep">Leave them in the cluster</option>
      </SelectField>
      {set && <Note tone="warn">The set {set} will create this Application again for as long as it generates it.</Note>}
      {finalizers.some((finalizer) => /^(pre|post)-delete-finalizer/.test(finalizer)) && (
        <Note>Its PreDelete and PostDelete hooks run too.</Note>
      )}
      <Consequences items={cascade ? items : known.map((object) => ({ ...object, fate: 'Spared' }))} error={error} />
      {error && known.length > 0 && (
        <>
          <p className="muted">At most these objects, the last that were known, and what they own:</p>
          <FateList items={known.map((object) => ({ ...object, fate: 'Deleted' }))} />
        </>
      )}
      <TextField label={`Type ${name} to confirm`} data-autofocus value={typed} onChange={setTyped} />
    </Dialog>
  );
}
