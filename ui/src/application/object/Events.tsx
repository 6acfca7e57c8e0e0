import { Activity, Info, TriangleAlert } from 'lucide-react';
import { shortRevision } from '../../api/application';
import { Empty, Loaded } from '../../components/States';
import { Badge } from '../../components/Status';
import { RelativeTime } from '../../components/Time';
import { useCurrent } from '../context';
import { useFollowing } from '../following';
import type { TreeNode } from '../objects';
import './Events.css';

const COMMIT = /(?<=[\s,])[0-9a-f]{40}(?=[\s,]|$)/g;

interface Event {
  metadata: { uid: string; creationTimestamp?: string; resourceVersion?: string };
  type?: string;
  reason?: string;
  message?: string;
  count?: number;
  lastTimestamp?: string;
  eventTime?: string;
}

const RECHECK_MS = 5000;
const MOST = 200;

const timeOf = (event: Event) => event.lastTimestamp ?? event.eventTime ?? event.metadata.creationTimestamp ?? '';
const newestFirst = (a: Event, b: Event) =>
  timeOf(b).localeCompare(timeOf(a)) || Number(b.metadata.resourceVersion) - Number(a.metadata.resourceVersion);

/** Those of one object, or else of the Application. */
export function Events({ of }: { of?: TreeNode }) {
  const { app, route, scope } = useCurrent();
  const params = { ...scope, resourceNamespace: of?.namespace, resourceName: of?.name, resourceUID: of?.uid };
  const query = useFollowing<{ items?: Event[] }>(`${route}/events`, params, (of ?? app.metadata).resourceVersion, {
    refetchInterval: RECHECK_MS,
  });
  return (
    <Loaded query={query}>
      {({ items = [] }) =>
        items.length === 0 ? (
          <Empty icon={Activity} title="No recent events">
            Kubernetes usually keeps events for an hour.
          </Empty>
        ) : (
          <ol className="events card" aria-label="Events" tabIndex={0}>
            {items
              .toSorted(newestFirst)
              .slice(0, MOST)
              .map((event) => (
                <li key={event.metadata.uid}>
                  {event.type === 'Warning' ? (
                    <Badge tone="warn" icon={TriangleAlert} word="Warning" shape="icon" />
                  ) : (
                    <Badge tone="neutral" icon={Info} word="Normal" shape="icon" />
                  )}
                  <strong>
                    {event.reason} {(event.count ?? 1) > 1 && <span className="faint">×{event.count}</span>}
                  </strong>
                  <p className="muted" title={event.message}>
                    {event.message?.replace(COMMIT, shortRevision)}
                  </p>
                  <span className="faint">
                    <RelativeTime time={timeOf(event)} />
                  </span>
                </li>
              ))}
            {items.length > MOST && (
              <li>
                <p className="faint">{items.length - MOST} older events are left out.</p>
              </li>
            )}
          </ol>
        )
      }
    </Loaded>
  );
}
