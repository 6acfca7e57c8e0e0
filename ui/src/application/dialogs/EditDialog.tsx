import { useState } from 'react';
import { sourcesOf, type Application } from '../../api/application';
import { api } from '../../api/client';
import { useWrite } from '../../api/query';
import { Dialog } from '../../components/Dialog';
import { Checkbox } from '../../components/Field';
import { Note } from '../../components/States';
import { useCurrent } from '../context';
import { useSettled } from '../following';
import { mergePatch, without } from '../object/manifest';
import { automationOf, plural, setOf } from '../state';
import { Consequences, FateList, isLoss, useConsequences } from './Consequences';
import { useDraft, type Draft } from './draft';
import { DraftEditor, ModeSwitch } from './DraftEditor';
import { revisionParams } from './recheck';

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

/** The server can foresee a sync at other revisions, but not from other sources or to another destination. */
const originOf = ({ spec }: Draft) =>
  JSON.stringify([sourcesOf(spec).map((source) => ({ ...source, targetRevision: undefined })), spec.destination]);

const followedBy = ({ spec }: Draft) => sourcesOf(spec).map(({ targetRevision }) => targetRevision || 'HEAD');

function withoutPruning({ metadata, spec }: Draft): Draft {
  const automated = { ...spec.syncPolicy?.automated, prune: false };
  return { metadata, spec: { ...spec, syncPolicy: { ...spec.syncPolicy, automated } } };
}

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
  const isMoved = prunes && originOf(draft) !== originOf(base);
  const [before, after] = [followedBy(base), followedBy(draft ?? base)];
  const wanted = after.map((revision, index) => (revision === before[index] ? '' : revision)).join('\n');
  const isSettled = useSettled(wanted) === wanted;
  const foresees = prunes && !isMoved && (!!wanted.trim() || !automationOf(base.spec)?.prune);
  const syncOptions = draft?.spec.syncPolicy?.syncOptions?.join() || ',';
  const pruned = useConsequences(
    { of: 'sync', prune: true, syncOptions, ...revisionParams(app.spec, wanted.split('\n')) },
    foresees && isSettled,
  );
  const losses = pruned.items?.filter(isLoss).length ?? 0;
  const isBlind = isMoved || (foresees && !!pruned.error);
  const [isCareful, setCareful] = useState(true);
  const stopsPruning = isBlind && isCareful;
  const known = (app.status?.resources ?? []).filter(({ hook }) => !hook);
  const set = setOf(app);
  return (
    <Dialog
      title={`Edit ${app.metadata.name}`}
      size="wide"
      onClose={onClose}
      error={save.error}
      stakes={
        (foresees || isBlind) && (
          <>
            {foresees && <Consequences {...pruned} />}
            {isBlind && (
              <Checkbox
                label="Turn Prune off, since what it would delete is not known yet"
                hint="After saving, Sync lists what is no longer declared. Turn Prune on again here."
                checked={isCareful}
                onChange={setCareful}
              />
            )}
            {isBlind && !isCareful && <FateList items={known.map((object) => ({ ...object, fate: 'MayBeDeleted' }))} />}
          </>
        )
      }
      footer={<ModeSwitch editor={editor} />}
      submit={{
        label: stopsPruning ? 'Save with Prune off' : losses ? `Save and delete ${plural(losses, 'object')}` : 'Save',
        danger: losses > 0 || (isBlind && !isCareful),
        disabled: !draft || (foresees && !pruned.items && !pruned.error),
        busy: save.isPending,
        run: () => draft && save.mutate(stopsPruning ? withoutPruning(draft) : draft, { onSuccess: onClose }),
      }}
    >
      {set && (
        <Note tone="warn">
          The set {set} writes this Application, and may undo your changes. Change its template instead.
        </Note>
      )}
      <DraftEditor editor={editor} />
    </Dialog>
  );
}
