import { useState } from 'react';
import { api } from '../../api/client';
import { useWrite } from '../../api/query';
import { Dialog } from '../../components/Dialog';
import { TextField } from '../../components/Field';
import { toast } from '../../components/toast';
import { useCurrent } from '../context';
import { objectQuery, type TreeNode } from '../objects';

export interface Action {
  name: string;
  displayName?: string;
  disabled?: boolean;
  params?: { name: string }[];
}

export const titleOf = ({ name, displayName }: Action) =>
  displayName || name.replaceAll('-', ' ').replace(/^./, (first) => first.toUpperCase());

export function ActionDialog({ node, action, onClose }: { node: TreeNode; action: Action; onClose: () => void }) {
  const { route, scope } = useCurrent();
  const [parameters, setParameters] = useState((action.params ?? []).map(({ name }) => ({ name, value: '' })));
  const write = useWrite(() =>
    api.post(`${route}/resource/actions/v2`, {
      ...scope,
      ...objectQuery(node),
      action: action.name,
      resourceActionParameters: parameters,
    }),
  );
  const run = () =>
    write.mutate(undefined, {
      onSuccess: () => {
        toast(`Ran ${action.name} on ${node.name}`);
        onClose();
      },
    });
  return (
    <Dialog
      title={`${titleOf(action)}: ${node.kind} ${node.name}`}
      description="This changes the object in the cluster, and not in Git."
      onClose={onClose}
      error={write.error}
      submit={{ label: titleOf(action), busy: write.isPending, run }}
    >
      {parameters.length > 0 &&
        parameters.map(({ name, value }, index) => (
          <TextField
            key={name}
            label={name.replace(/^./, (first) => first.toUpperCase())}
            value={value}
            onChange={(value) => setParameters(parameters.with(index, { name, value }))}
          />
        ))}
    </Dialog>
  );
}
