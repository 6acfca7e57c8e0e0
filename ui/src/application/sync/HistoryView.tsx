import { Circle, CircleDot, History, Undo2 } from 'lucide-react';
import { useState } from 'react';
import { revisionsOf, sourcesOf, type HistoryEntry } from '../../api/application';
import { Button } from '../../components/Button';
import { Empty } from '../../components/States';
import { duration, RelativeTime } from '../../components/Time';
import { Revision, useCommit, type Pin } from '../Commit';
import { useCurrent, useMay } from '../context';
import { describeInitiator, isSyncing } from '../state';
import './timeline.css';

const AT_ONCE = 20;

function Commit(pin: Pin) {
  const commit = useCommit(pin);
  const body = commit?.message?.slice(commit.subject?.length).trim();
  return (
    <div className="history-commit">
      <Revision revision={pin.revision} />
      <div>
        <strong>{commit?.subject ?? pin.source?.chart ?? pin.source?.repoURL}</strong>
        {body && <p className="muted">{body}</p>}
        {commit && (
          <div className="faint">
            {commit.author} committed <RelativeTime time={commit.date} />
          </div>
        )}
      </div>
    </div>
  );
}

function Entry({ entry, isNewest }: { entry: HistoryEntry; isNewest: boolean }) {
  const { app, open } = useCurrent();
  const maySync = useMay('sync');
  const sources = sourcesOf(entry);
  const took = entry.deployStartedAt ? Date.parse(entry.deployedAt) - Date.parse(entry.deployStartedAt) : 0;
  return (
    <li>
      <span className="timeline-mark" data-tone={isNewest ? 'good' : undefined}>
        {isNewest ? <CircleDot /> : <Circle />}
      </span>
      <h3>
        Synced <RelativeTime time={entry.deployedAt} />{' '}
        <span className="faint">
          {[describeInitiator(entry.initiatedBy), took > 0 && `took ${duration(took)}`, `#${entry.id}`]
            .filter(Boolean)
            .join(' · ')}
        </span>
      </h3>
      <div className="card history-entry">
        <div className="stack spacer">
          {revisionsOf(entry).map((revision, index) => (
            <Commit
              key={index}
              app={app.metadata}
              revision={revision}
              source={sources[index]}
              sourceIndex={index}
              versionId={entry.id}
            />
          ))}
        </div>
        {isNewest && (
          <span className="chip" data-tone="good">
            Last successful sync
          </span>
        )}
        {maySync && sources.length > 0 && (!isNewest || app.status?.operationState?.phase !== 'Succeeded') && (
          <Button
            size="small"
            icon={Undo2}
            disabled={isSyncing(app)}
            title={isSyncing(app) ? 'A sync is under way' : undefined}
            onClick={() => open({ dialog: 'rollback', entry })}
          >
            Roll back
          </Button>
        )}
      </div>
    </li>
  );
}

export function HistoryView() {
  const { app } = useCurrent();
  const [limit, setLimit] = useState(AT_ONCE);
  const entries = app.status?.history?.toReversed() ?? [];
  if (entries.length === 0)
    return (
      <Empty icon={History} title="No history yet">
        Each successful sync of the whole Application is listed here, to roll back to.
      </Empty>
    );
  return (
    <>
      <ol className="timeline" aria-label="History">
        {entries.slice(0, limit).map((entry, index) => (
          <Entry key={entry.id} entry={entry} isNewest={index === 0} />
        ))}
      </ol>
      {entries.length > limit && <Button onClick={() => setLimit(limit + AT_ONCE)}>Show older syncs</Button>}
    </>
  );
}
