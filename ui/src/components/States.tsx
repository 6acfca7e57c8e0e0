/** What stands in for content that is absent, late or refused. */

import type { UseQueryResult } from '@tanstack/react-query';
import {
  CircleAlert,
  CircleCheck,
  Info,
  LoaderCircle,
  Lock,
  TriangleAlert,
  Unplug,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { Code, hasCode, messageOf } from '../api/client';
import { Button } from './Button';
import type { Tone } from './Status';
import './States.css';

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  tone?: Tone;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, tone = 'neutral', action, children }: EmptyProps) {
  return (
    <div className="empty">
      <span className="empty-icon" data-tone={tone}>
        <Icon />
      </span>
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {action && <div className="row">{action}</div>}
    </div>
  );
}

export function ErrorState({ error, retry }: { error: unknown; retry?: () => unknown }) {
  if (hasCode(error, Code.PermissionDenied)) {
    return (
      <Empty icon={Lock} title="Not found, or not yours to see">
        It does not exist, or your role does not include it. Check the address, or ask an administrator for access.
      </Empty>
    );
  }
  const icon = hasCode(error, Code.Unavailable) ? Unplug : TriangleAlert;
  return (
    <Empty
      icon={icon}
      tone="bad"
      title="This could not be loaded"
      action={retry && <Button onClick={() => retry()}>Try again</Button>}
    >
      {messageOf(error)}
    </Empty>
  );
}

export function Loading() {
  return (
    <div className="loading" role="status">
      <LoaderCircle className="spin" />
      Loading…
    </div>
  );
}

/** Shows a query's data, or why there is none. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <ErrorState error={query.error} retry={query.refetch} /> : <Loading />;
}

const NOTE_ICONS = {
  good: CircleCheck,
  busy: Info,
  warn: TriangleAlert,
  bad: CircleAlert,
  paused: Info,
  neutral: Info,
};

export function Note({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }) {
  const Icon = NOTE_ICONS[tone];
  return (
    <div className="note" data-tone={tone} role={tone === 'bad' ? 'alert' : undefined}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}

export const ErrorNote = ({ error }: { error: unknown }) => <Note tone="bad">{messageOf(error)}</Note>;
