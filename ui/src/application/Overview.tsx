import { Fragment } from 'react';
import { Link } from 'react-router';
import {
  applicationLink,
  revisionsOf,
  shortRevision,
  sourcesOf,
  type Destination,
  type Source,
} from '../api/application';
import { PhaseBadge } from '../components/Status';
import { RelativeTime } from '../components/Time';
import { dependenciesOf } from '../rollouts/dependencies';
import { rolloutLink } from '../rollouts/set';
import { useAddress } from './address';
import { Revision, useCommit } from './Commit';
import { useCurrent } from './context';
import { describeInitiator, describePolicy, plural, setOf } from './state';

export const clusterOf = ({ name, server }: Destination) =>
  name ?? (server === 'https://kubernetes.default.svc' ? 'in-cluster' : server);

const placeOf = (source: Source) =>
  [
    source.repoURL
      .replace(/(\.git)?\/*$/, '')
      .split(/[/:]/)
      .at(-1),
    source.chart ?? source.path,
  ]
    .filter((part) => part && part !== '.')
    .join('/');

export function Overview() {
  const { app } = useCurrent();
  const { show } = useAddress();
  const { namespace } = app.metadata;
  const [source, ...others] = sourcesOf(app.spec);
  const [revision] = revisionsOf(app.status?.sync);
  const commit = useCommit({ app: app.metadata, revision });
  const [last, set, dependencies] = [app.status?.operationState, setOf(app), dependenciesOf(app.metadata)];
  const initiator = describeInitiator(last?.operation?.initiatedBy);
  const [synced = ''] = revisionsOf(app.status?.history?.at(-1));
  const isAhead = app.status?.sync?.status === 'OutOfSync' && synced !== '' && synced !== revision;
  return (
    <dl className="overview">
      <div>
        <dt className="eyebrow">{isAhead ? 'Newest revision' : 'Revision'}</dt>
        <dd title={commit?.message}>
          {revision ? (
            <>
              <Revision revision={revision} /> {commit?.subject ?? source?.chart}
            </>
          ) : (
            'Not known yet'
          )}
        </dd>
        <dd>
          {isAhead && `last synced to ${shortRevision(synced)} · `}
          {source && `${placeOf(source)} at ${source.targetRevision || 'HEAD'}`}
          {commit?.name && ` · ${commit.name}`}
          {others.length > 0 && (
            <>
              {' '}
              ·{' '}
              <button type="button" onClick={() => show('details')}>
                {plural(others.length, 'more source')}
              </button>
            </>
          )}
        </dd>
      </div>
      <div>
        <dt className="eyebrow">Last sync</dt>
        <dd>
          {last ? (
            <button type="button" onClick={() => show('sync')}>
              <PhaseBadge phase={last.phase} />
              {last.operation?.sync?.dryRun && ' (dry run)'}
            </button>
          ) : (
            'Never'
          )}
        </dd>
        {last && (
          <dd>
            <RelativeTime time={last.finishedAt ?? last.startedAt} />
            {initiator && `, ${initiator}`}
          </dd>
        )}
      </div>
      <div>
        <dt className="eyebrow">Destination</dt>
        <dd>{[clusterOf(app.spec.destination), app.spec.destination.namespace].filter(Boolean).join(' / ')}</dd>
        <dd>project {app.spec.project || 'default'}</dd>
      </div>
      <div>
        <dt className="eyebrow">Syncs</dt>
        <dd title={describePolicy(app)}>{describePolicy(app)}</dd>
        <dd>
          {set && (
            <>
              in the set{' '}
              <Link className="link" to={rolloutLink({ namespace, name: set })}>
                {set}
              </Link>{' '}
            </>
          )}
          {dependencies.map((other, index) => (
            <Fragment key={index}>
              {index === 0 ? 'after ' : ', '}
              <Link className="link" to={applicationLink(other)}>
                {other.name}
              </Link>
            </Fragment>
          ))}
        </dd>
      </div>
    </dl>
  );
}
