import { useState } from 'react';
import { api } from '../../api/client';
import { useGet, useWrite } from '../../api/query';
import { Dialog } from '../../components/Dialog';
import { TextArea } from '../../components/Field';
import { Loaded } from '../../components/States';
import { useCurrent } from '../context';
import { fromYaml, mergePatch, readState, toYaml, without } from '../object/manifest';
import { objectQuery, type TreeNode } from '../objects';

export function EditObjectDialog({ node, onClose }: { node: TreeNode; onClose: () => void }) {
  const { route, scope } = useCurrent();
  const params = { ...scope, ...objectQuery(node) };
  const live = useGet<{ manifest: string }>(`${route}/resource`, params);
  // The text that the edit began with stays its base, so that the patch holds the user's changes and no others.
  const [edit, setEdit] = useState<{ base: string; text: string }>();
  const save = useWrite(async ({ base, text }: { base: string; text: string }) => {
    const patch = JSON.stringify(mergePatch(fromYaml(base), fromYaml(text)));
    await api.post(`${route}/resource`, patch, { ...params, patchType: 'application/merge-patch+json' });
  });
  return (
    <Dialog
      title={`Edit ${node.kind} ${node.name}`}
      description="This changes the object in the cluster. A sync undoes what differs from the sources."
      size="wide"
      onClose={onClose}
      error={save.error}
      submit={{
        label: 'Save',
        disabled: !edit,
        busy: save.isPending,
        run: () => edit && save.mutate(edit, { onSuccess: onClose }),
      }}
    >
      <Loaded query={live}>
        {({ manifest }) => {
          const base = edit?.base ?? toYaml(without(readState(manifest) ?? {}, 'status'));
          return (
            <TextArea
              label="YAML"
              rows={22}
              wrap="off"
              value={edit?.text ?? base}
              onChange={(text) => setEdit({ base, text })}
            />
          );
        }}
      </Loaded>
    </Dialog>
  );
}
