import { Check, CircleX } from 'lucide-react';
import type { ReactNode } from 'react';
import { messageOf } from '../api/client';
import { Badge, SyncBadge } from '../components/Status';
import { useSession } from '../session/session';
import type { Outcome } from './batch';
import { keyOf, type Row } from './overview';

interface Props {
  rows: Row[];
  outcomes: ReadonlyMap<string, Outcome> | undefined;
  /** The word for a success. */
  done: string;
  details?: (row: Row) => ReactNode;
}

export function BulkList({ rows, outcomes, done, details }: Props) {
  const { controllerNamespace } = useSession().settings;
  const hasFailed = (row: Row) => Number(outcomes?.get(keyOf(row))?.isDone === false);
  return (
    <ul className="bulk-list" aria-label="Selected Applications" tabIndex={0}>
      {rows
        .toSorted((a, b) => hasFailed(b) - hasFailed(a))
        .map((row) => {
          const outcome = outcomes?.get(keyOf(row));
          return (
            <li key={keyOf(row)}>
              <div className="row">
                <strong className="truncate spacer">
                  {row.namespace === controllerNamespace ? row.name : keyOf(row)}
                </strong>
                {!outcome ? (
                  <SyncBadge status={row.sync} />
                ) : outcome.isDone ? (
                  <Badge tone="good" icon={Check} word={done} />
                ) : (
                  <Badge tone="bad" icon={CircleX} word="Failed" />
                )}
              </div>
              {outcome && !outcome.isDone ? <p className="muted">{messageOf(outcome.error)}</p> : details?.(row)}
            </li>
          );
        })}
    </ul>
  );
}
