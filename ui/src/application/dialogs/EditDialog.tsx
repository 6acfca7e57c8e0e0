import { useState } from 'react';
import { sourcesOf, type Application } from '../../api/application';
import { api } from '../../api/client';
import { useWrite } from '../../api/query';
import { Dialog } from '../../components/Dialog';
import { Note } from '../../components/States';
import { useCurrent } from '../context';
import { mergePatch, without } from '../object/manifest';
import { automationOf, setOf } from '../state';
import { Consequences, useConsequences } from './Consequences';
import { useDraft, type Draft } from './draft';
import { DraftEditor, ModeSwitch } from './DraftEditor';

const BOOKKEEPING = [
  'kubectl.kubernetes.io/last-applied-configuration',
  'headway/inputs',
  'argocd.argoproj.io/refresh',
];

function draftOf({ metadata: { name, labels = {}, annotations = {}, finalizers }, spec }: Application): Draft {
  return { metadata: { name, labels, annotations: without(annotations, ...BOOKKEEPING), finalizers }, spec };
}

/** Without undefined fields, and with maps that lose their keys one by one, so that the hidden ones stay. */
function plain({ metadata: { labels, annotations, finalizers }, spec }: Draft) {
  return JSON.parse(
    JSON.stringify({ metadata: { labels: labels ?? {}, annotations: annotations ?? {}, finalizers }, spec }),
  ) as Record<string, unknown>;
}

const targetOf = ({ spec }: Draft) => JSON.stringify([sourcesOf(spec), spec.destination]);

export function EditDialog({ onClose }: { onClose: () => void }) {
  const { app, route, scope } = useCurrent();
  const [base] = useState(() => draftOf(app));
  const editor = useDraft(base);
  const { draft } = editor;
  const save = useWrite(async (edited: Draft) => {
    if (edited.metadata.name !== base.metadata.name)
      throw new Error('An Application cannot be renamed. Create a new one instead.');
    await api.patch(route, {
      ...scope,
      patchType: 'merge',
      patch: JSON.stringify(mergePatch(plain(base), plain(edited))),
    });
  });
  const prunes = !!draft && !!automationOf(draft.spec)?.prune;
  const isMoved = !!draft && targetOf(draft) !== targetOf(base);
  const beginsToPrune = prunes && !isMoved && !automationOf(base.spec)?.prune;
  const pruned = useConsequences(
    { of: 'sync', prune: true, syncOptions: draft?.spec.syncPolicy?.syncOptions?.join() || ',' },
    beginsToPrune,
  );
  const set = setOf(app);
  return (
    <Dialog
      title={`Edit ${app.metadata.name}`}
      size="wide"
      onClose={onClose}
      error={save.error}
      footer={<ModeSwitch editor={editor} />}
      submit={{
        label: 'Save',
        disabled: !draft || (beginsToPrune && !pruned.items && !pruned.error),
        busy: save.isPending,
        run: () => draft && save.mutate(draft, { onSuccess: onClose }),
      }}
    >
      {set && (
        <Note tone="warn">
          The set {set} writes this Application, and may undo your changes. Change its template instead.
        </Note>
      )}
      <DraftEditor editor={editor} />
      {beginsToPrune && <Consequences {...pruned} />}
      {prunes && isMoved && (
        <Note tone="warn">
          Automated pruning deletes at once what the new sources do not declare. To see that list first, turn Prune off
          here and then sync by hand.
        </Note>
      )}
    </Dialog>
  );
}
