/** One Application, as a row and as a tile. */

import { FolderGit2, GitCommitHorizontal, LoaderCircle, Server, Trash2 } from 'lucide-react';
import { Link } from 'react-router';
import { applicationLink, shortRevision } from '../api/application';
import { Badge, HealthBadge, SyncBadge } from '../components/Status';
import { RelativeTime } from '../components/Time';
import { useSession } from '../session/session';
import { counted, STATES, type Row } from './overview';
import type { Selection } from './selection';
import './Item.css';

export interface ItemProps {
  row: Row;
  /** From 1. */
  place: number;
  selection: Selection;
  clusterName: (cluster: string) => string;
}

const toneOf = (row: Row) => STATES.find(({ state }) => state === row.state)?.tone;

const POLICIES = { automated: 'Automated', rollout: 'Rollout', manual: 'Manual' };

const repositoryName = (url: string) => /([^/:]+?)(\.git)?\/*$/.exec(url)?.[1] ?? url;

/** The server's clause follows the name, as in "is Degraded". There is room for one line, so URLs are cut short. */
function reason(row: Row): string {
  const short = row.sources.reduce(
    (text, { repoURL }) => text.split(repoURL || '\0').join(repositoryName(repoURL)),
    row.reason,
  );
  return short
    .replace(`is ${row.health}: `, '')
    .replace(/^is /, '')
    .replace(/^[a-z0-9.]+\/(?=[A-Z])/, '')
    .replace(/^OutOfSync/, 'out of sync')
    .replace(/^./, (letter) => letter.toUpperCase());
}

function origin({ sources: [first, ...others] }: Row): string {
  if (!first) return '';
  const repository = repositoryName(first.repoURL);
  const path = first.part && first.part !== '.' ? `${repository} / ${first.part}` : repository;
  return others.length > 0 ? `${path} + ${counted(others.length, 'source')}` : path;
}

const revision = ({ sources: [first] }: Row) => shortRevision(first?.revision ?? '');

const target = ({ sources: [first] }: Row) => shortRevision(first?.targetRevision ?? '') || 'HEAD';

function Pick({ row, selection }: ItemProps) {
  return (
    <label className="item-pick">
      <input
        type="checkbox"
        aria-label={`Select ${row.name}`}
        checked={selection.has(row)}
        onChange={() => selection.toggle(row)}
      />
    </label>
  );
}

function Name({ row }: { row: Row }) {
  const isElsewhere = row.namespace !== useSession().settings.controllerNamespace;
  return (
    <Link
      className="item-name truncate"
      to={applicationLink(row)}
      title={row.reason ? `${row.name} ${row.reason}` : undefined}
    >
      {isElsewhere && <span className="faint">{row.namespace}/</span>}
      {row.name}
    </Link>
  );
}

function SyncState({ row, shape }: { row: Row; shape?: 'pill' }) {
  if (row.isBeingDeleted) return <Badge tone="busy" icon={Trash2} word="Deleting" shape={shape} />;
  if (row.phase === 'Running' || row.phase === 'Terminating') {
    return (
      <Badge tone="busy" icon={LoaderCircle} word={row.phase === 'Running' ? 'Syncing' : row.phase} shape={shape} />
    );
  }
  return <SyncBadge status={row.sync} shape={shape} />;
}

export function ListRow(props: ItemProps) {
  const { row, place, selection, clusterName } = props;
  return (
    <div
      className="item list-row"
      role="row"
      aria-rowindex={place + 1}
      data-tone={toneOf(row)}
      data-selected={selection.has(row) || undefined}
    >
      <div role="cell">
        <Pick {...props} />
      </div>
      <div role="cell">
        <Name row={row} />
        <span className={row.reason ? 'item-reason truncate' : 'truncate'}>{reason(row) || origin(row)}</span>
      </div>
      <div role="cell">
        <HealthBadge status={row.health} />
      </div>
      <div role="cell">
        <SyncState row={row} />
      </div>
      <div role="cell">
        <span className="truncate">{row.project}</span>
        <span className="truncate">{counted(row.objects, 'object')}</span>
      </div>
      <div role="cell">
        <span className="truncate">{row.destinationNamespace || '–'}</span>
        <span className="truncate">{clusterName(row.cluster)}</span>
      </div>
      <div role="cell">
        <span className="truncate mono">{revision(row) || '–'}</span>
        <span className="truncate">{target(row)}</span>
      </div>
      <div role="cell">
        <span className="truncate">{row.lastSync ? <RelativeTime time={row.lastSync} /> : 'Never'}</span>
        <span>{POLICIES[row.policy]}</span>
      </div>
    </div>
  );
}

export function Tile(props: ItemProps) {
  const { row, selection, clusterName } = props;
  return (
    <div
      className="item tile card"
      role="listitem"
      data-tone={toneOf(row)}
      data-selected={selection.has(row) || undefined}
    >
      <div className="row">
        <Name row={row} />
        <span className="spacer" />
        <span className="chip truncate" data-tone="neutral">
          {row.project}
        </span>
        <Pick {...props} />
      </div>
      <div className="row">
        <HealthBadge status={row.health} shape="pill" />
        <SyncState row={row} shape="pill" />
      </div>
      <div className="tile-facts">
        <FolderGit2 />
        <span className="truncate">{origin(row)}</span>
        <GitCommitHorizontal />
        <span className="truncate">
          {revision(row) && <span className="mono">{revision(row)}</span>}
          {revision(row) ? ` on ${target(row)}` : target(row)}
        </span>
        <Server />
        <span className="truncate">
          {[clusterName(row.cluster), row.destinationNamespace].filter(Boolean).join(' / ')}
        </span>
      </div>
      <div className={`tile-foot truncate ${row.reason ? 'item-reason' : ''}`}>
        {reason(row) || (
          <>
            {counted(row.objects, 'object')}
            {row.lastSync && ' · synced '}
            <RelativeTime time={row.lastSync ?? undefined} />
          </>
        )}
      </div>
    </div>
  );
}
