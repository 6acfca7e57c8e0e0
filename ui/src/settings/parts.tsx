/** What the pages of the settings have in common. */

import { CircleCheck, CircleDashed, SearchX, Unplug } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useWrite } from '../api/query';
import { Button } from '../components/Button';
import { Dialog } from '../components/Dialog';
import { SearchField } from '../components/Field';
import { Empty } from '../components/States';
import { Badge, type Look } from '../components/Status';
import { Table, type Column } from '../components/Table';
import { RelativeTime } from '../components/Time';
import { toast } from '../components/toast';
import './settings.css';

export interface List<T> {
  items?: T[] | null;
}

/** The name that a policy has for a repository or a cluster. */
export const scoped = (project: string | undefined, url: string) => (project ? `${project}/${url}` : url);

export const words = (text: string) => text.split(/[\s,]+/).filter(Boolean);

export function Section({
  title,
  description,
  action,
  children,
}: {
  title: string;
  description?: string;
  action?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className="settings-section">
      <header>
        <div>
          <h2>{title}</h2>
          {description && <p className="muted">{description}</p>}
        </div>
        {action}
      </header>
      {children}
    </section>
  );
}

export const Nothing = ({ children }: { children: ReactNode }) => (
  <p className="card settings-card faint">{children}</p>
);

export function Chips({
  values = [],
  none,
  most = Infinity,
}: {
  values: string[] | undefined;
  none: string;
  most?: number;
}) {
  if (values.length === 0) return <span className="faint">{none}</span>;
  return (
    <span className="settings-chips">
      {values.slice(0, most).map((value, index) => (
        <code key={index} className="chip">
          {value}
        </code>
      ))}
      {values.length > most && <span className="faint">+{values.length - most}</span>}
    </span>
  );
}

export interface ConnectionState {
  status?: string;
  message?: string;
  attemptedAt?: string | null;
}

const CONNECTIONS: Partial<Record<string, Look>> = {
  Successful: { tone: 'good', icon: CircleCheck, word: 'Connected' },
  Failed: { tone: 'bad', icon: Unplug, word: 'Failed' },
};

export function Connection({
  state: { status = '', message, attemptedAt } = {},
}: {
  state: ConnectionState | undefined;
}) {
  return (
    <>
      <Badge {...(CONNECTIONS[status] ?? { tone: 'neutral', icon: CircleDashed, word: 'Unknown' })} />
      <div className="settings-detail">{message || <RelativeTime time={attemptedAt ?? undefined} />}</div>
    </>
  );
}

const ROWS_AT_ONCE = 50;
const WORTH_SEARCHING = 8;

interface TableProps<Row> {
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  /** Unique, and what a search looks in. */
  textOf: (row: Row) => string;
}

export function SearchableTable<Row>({ label, rows, columns, textOf }: TableProps<Row>) {
  const [search, setSearch] = useState('');
  const [most, setMost] = useState(ROWS_AT_ONCE);
  const found = rows.filter((row) => textOf(row).toLowerCase().includes(search.trim().toLowerCase()));
  return (
    <>
      {(rows.length > WORTH_SEARCHING || search) && (
        <SearchField label={`Search ${label.toLowerCase()}`} value={search} onChange={setSearch} />
      )}
      {found.length > 0 ? (
        <Table label={label} rows={found.slice(0, most)} columns={columns} keyOf={textOf} />
      ) : (
        <Empty icon={SearchX} title="Nothing matches" />
      )}
      {found.length > most && (
        <Button onClick={() => setMost(most + ROWS_AT_ONCE)}>Show more of the {found.length}</Button>
      )}
    </>
  );
}

interface FormProps {
  title: string;
  description?: ReactNode;
  label: string;
  danger?: boolean;
  size?: 'wide';
  write: () => Promise<unknown>;
  /** The reads that it outdates. */
  renews?: string;
  /** What is said after a success. */
  done: string;
  onClose: () => void;
  children?: ReactNode;
}

/** A dialog that makes one request, and closes if that succeeds. */
export function WriteDialog({ label, danger, write, renews, done, ...dialog }: FormProps) {
  const { mutateAsync, isPending, error } = useWrite(write, renews);
  const onSuccess = () => {
    toast(done);
    dialog.onClose();
  };
  // The dialog shows the error.
  const run = () => void mutateAsync().then(onSuccess, () => undefined);
  return <Dialog {...dialog} error={error} submit={{ label, danger, busy: isPending, run }} />;
}

/** The state of a form, and the props that bind a field to it. */
export function useForm<Form extends object>(initial: Form) {
  const [form, setForm] = useState(initial);
  const set =
    <Name extends keyof Form>(name: Name) =>
    (value: Form[Name]) =>
      setForm((old) => ({ ...old, [name]: value }));
  const field = <Name extends keyof Form>(name: Name) => ({ value: form[name], onChange: set(name) });
  const box = <Name extends keyof Form>(name: Name) => ({ checked: form[name], onChange: set(name) });
  return { form, field, box };
}
