import { Route } from 'lucide-react';
import { useMemo } from 'react';
import { Link, useParams } from 'react-router';
import { applicationLink } from '../api/application';
import { path } from '../api/client';
import { CommitLine } from '../application/Commit';
import { useFollowing } from '../application/following';
import { plural } from '../application/state';
import { isBroken, Prose, Why, type Explanation } from '../application/Why';
import { PageHeader } from '../components/PageHeader';
import { Empty, ErrorState, Loading, Note } from '../components/States';
import { Badge, HealthBadge, SyncBadge } from '../components/Status';
import { Table } from '../components/Table';
import { useApproval } from './Approve';
import { useOutlines, useSets } from './collection';
import { Cards, Column } from './Column';
import { nameOf } from './dependencies';
import { setLook } from './looks';
import { DependencyCard } from './Neighbours';
import { isRolling, raised, rolloutOf, type ApplicationSet } from './set';
import './RolloutPage.css';

/** The chain ends at Pods, whose changes the set does not show. */
const RECHECK_MS = 3000;

export default function RolloutPage() {
  const { namespace = '', name = '' } = useParams();
  const { items, error } = useSets({ name, appsetNamespace: namespace });
  if (!items) return error ? <ErrorState error={error} /> : <Loading />;
  const set = items.get(nameOf({ namespace, name }));
  if (set) return <Board key={set.metadata.uid} set={set} />;
  return (
    <Empty
      icon={Route}
      title={`There is no set ${name} in ${namespace}`}
      action={
        <Link className="button" to="/rollouts">
          All rollouts
        </Link>
      }
    >
      It does not exist, or your role does not include it.
    </Empty>
  );
}

function AllAtOnce({ set: { metadata, status } }: { set: ApplicationSet }) {
  return (
    <>
      <Note>
        This set has no steps, so each Application syncs by its own policy. To put them in order, give it the strategy{' '}
        <code>RollingSync</code>.
      </Note>
      <Table
        label="Applications"
        rows={status?.resources ?? []}
        keyOf={({ name }) => name}
        columns={[
          {
            title: 'Application',
            cell: ({ name }) => (
              <Link className="link" to={applicationLink({ ...metadata, name })}>
                {name}
              </Link>
            ),
          },
          { title: 'Health', narrow: true, cell: ({ health }) => <HealthBadge status={health?.status} /> },
          { title: 'Sync', narrow: true, cell: ({ status }) => <SyncBadge status={status} /> },
        ]}
      />
    </>
  );
}

function Board({ set }: { set: ApplicationSet }) {
  const { name, namespace, resourceVersion } = set.metadata;
  const rollout = useMemo(() => rolloutOf(set), [set]);
  const { steps, current, unmatched } = rollout;
  const look = setLook(set, rollout);
  const members = { namespace, apps: useOutlines().items };
  const approval = useApproval(set);
  // A soak or an approval explains itself, in its column.
  const isAtGate = !rollout.error && (!!rollout.soakEndsAt || rollout.awaitsApproval);
  const needsWhy = look.tone !== 'good' && !isAtGate;
  const why = useFollowing<Explanation>(
    path`api/headway/v1/applicationsets/${name}/why`,
    { appNamespace: namespace },
    resourceVersion,
    {
      gcTime: 0,
      refetchInterval: needsWhy && RECHECK_MS,
    },
  ).data;
  const lead = (current ?? steps.findLast(({ entries }) => entries.length > 0))?.entries[0];
  const warning = raised(set, 'SettingWarning');
  const position = current
    ? `Step ${current.number} of ${steps.length}`
    : steps.length > 0 && plural(steps.length, 'step');
  return (
    <div className="page">
      <PageHeader
        title={name}
        parent={{ label: 'Rollouts', to: '/rollouts' }}
        status={<Badge {...look} shape="pill" />}
        description={[position, plural(set.status?.resourcesCount ?? 0, 'Application')].filter(Boolean).join(' · ')}
      >
        {lead?.targetRevisions?.[0] && (
          <div className="release lead">
            <span className="eyebrow">{current ? 'On its way' : 'Rolled out'}</span>
            {lead.targetRevisions.map((revision, index) => (
              <CommitLine
                key={index}
                app={{ namespace, name: lead.application }}
                revision={revision}
                sourceIndex={index || undefined}
              />
            ))}
          </div>
        )}
      </PageHeader>
      {needsWhy && why?.done === false && (
        <Why
          explanation={why}
          tone={look.tone === 'bad' || isBroken(why) ? 'bad' : look.tone === 'busy' ? 'busy' : 'warn'}
        >
          {approval.button}
        </Why>
      )}
      {isRolling(set) && (
        <ol className="steps" aria-label="Steps" tabIndex={0}>
          {steps.map((step) => (
            <Column key={step.number} step={step} rollout={rollout} approve={approval.button} {...members} />
          ))}
        </ol>
      )}
      {warning && (
        <Note tone="warn">
          <Prose text={warning} />
        </Note>
      )}
      {!isRolling(set) && <AllAtOnce set={set} />}
      {unmatched.length > 0 && (
        <section className="stack unmatched">
          <h2>In no step</h2>
          <Cards entries={unmatched} {...members} />
        </section>
      )}
      <DependencyCard
        names={(set.status?.resources ?? []).map(({ name }) => nameOf({ namespace, name }))}
        apps={members.apps}
      />
      {approval.dialog}
    </div>
  );
}
