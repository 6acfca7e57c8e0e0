import { Check } from 'lucide-react';
import { useState } from 'react';
import { api, path } from '../api/client';
import { useWrite } from '../api/query';
import { CommitLine } from '../application/Commit';
import { Consequences, isLoss } from '../application/dialogs/Consequences';
import { useFollowing } from '../application/following';
import { plural } from '../application/state';
import { Prose } from '../application/Why';
import { Button } from '../components/Button';
import { Dialog } from '../components/Dialog';
import { Note } from '../components/States';
import { policyObject, useCan } from '../session/permissions';
import { Deletions, useDeletions } from './Deletions';
import { useLosses } from './losses';
import type { ApplicationSet, Entry } from './set';

interface Approval {
  id: string;
  message: string;
  given: boolean;
}

interface Asked extends Approval {
  entries: Entry[];
}

function ApproveDialog({
  set,
  asked,
  title,
  onClose,
}: {
  set: ApplicationSet;
  asked: Asked;
  title: string;
  onClose: () => void;
}) {
  const { name, namespace } = set.metadata;
  const route = path`api/headway/v1/applicationsets/${name}`;
  // With its id, so that a commit that has come since the dialog opened is not approved unseen.
  const approve = useWrite(() => api.post(`${route}/approve`, { appsetNamespace: namespace, only: asked.id }), route);
  const deletes = !asked.id.startsWith('step-');
  const losses = useLosses(set, asked.entries);
  const deletions = useDeletions(set, deletes ? asked.message : undefined);
  const count = deletions.names.data?.length;
  const releases = Map.groupBy(asked.entries, ({ targetRevisions }) => targetRevisions?.join());
  return (
    <Dialog
      title={`${title} of ${name}`}
      description={`It holds only for ${deletes ? 'these very Applications' : 'what is shown here'}. A commit that changes that needs a new approval.`}
      size={deletes ? 'wide' : undefined}
      onClose={onClose}
      error={approve.error}
      submit={{
        label: count ? `Delete ${plural(count, 'Application')}` : 'Approve',
        danger: deletes || losses.items?.some(isLoss),
        disabled: deletes ? !deletions.isKnown : !losses.items && !losses.error,
        busy: approve.isPending,
        run: () => approve.mutate(undefined, { onSuccess: onClose }),
      }}
    >
      {deletes && deletions.names.error && (
        <Note tone="warn">
          <Prose text={asked.message.replace(/; run `.*?`/, '')} />
        </Note>
      )}
      {[...releases].map(([key, entries]) => (
        <div key={key} className="release">
          {entries[0]?.targetRevisions?.map((revision, index) => (
            <CommitLine
              key={index}
              app={{ namespace, name: entries[0]?.application ?? '' }}
              revision={revision}
              sourceIndex={index || undefined}
            />
          ))}
          <p className="muted">
            goes to {plural(entries.length, 'Application')}:{' '}
            <strong>{entries.map(({ application }) => application).join(', ')}</strong>
          </p>
        </div>
      ))}
      {deletes ? <Deletions namespace={namespace} {...deletions} /> : <Consequences {...losses} />}
    </Dialog>
  );
}

/** Returns the button for what the set waits for, and the dialog, which outlives the button. */
export function useApproval(set: ApplicationSet) {
  const { name, namespace, resourceVersion } = set.metadata;
  const mayApprove = useCan(
    'applicationsets',
    'update',
    policyObject(set.spec.template?.spec?.project ?? '', set.metadata),
  );
  // The requests and the entries come from one reply, so they are about the same commit.
  const { data } = useFollowing<{ approvals: Approval[]; entries: Entry[] }>(
    path`api/headway/v1/applicationsets/${name}/rollout`,
    { appsetNamespace: namespace },
    resourceVersion,
    { gcTime: 0 },
  );
  const [asked, ask] = useState<Asked>();
  const stepOf = ({ id }: Approval) => /^step-(\d+)/.exec(id)?.[1];
  const titleOf = (approval: Approval) =>
    stepOf(approval) ? `Approve step ${stepOf(approval) ?? ''}` : 'Approve the deletions';
  const buttons = data?.approvals.map((approval) => {
    const entries = data.entries.filter(({ step, status }) => step === stepOf(approval) && status !== 'Healthy');
    return (
      <Button
        key={approval.id}
        variant="primary"
        icon={Check}
        busy={approval.given}
        onClick={() => ask({ ...approval, entries })}
      >
        {approval.given ? 'Approved' : titleOf(approval)}
      </Button>
    );
  });
  return {
    button: mayApprove && buttons,
    dialog: asked && <ApproveDialog set={set} asked={asked} title={titleOf(asked)} onClose={() => ask(undefined)} />,
  };
}
