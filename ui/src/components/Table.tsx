import type { ReactNode } from 'react';
import './Table.css';

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  /** Takes no more room than it needs. */
  narrow?: boolean;
  /** Holds buttons, at the right and under no visible title. */
  actions?: boolean;
}

interface Props<Row> {
  label: string;
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  keyOf: (row: Row, index: number) => string;
}

const classOf = ({ narrow, actions }: Column<never>) => (actions ? 'narrow actions' : narrow ? 'narrow' : undefined);

export function Table<Row>({ label, columns, rows, keyOf }: Props<Row>) {
  return (
    <div className="table card" role="region" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.title} className={classOf(column)}>
                <span className={column.actions ? 'visually-hidden' : undefined}>{column.title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={keyOf(row, index)}>
              {columns.map((column) => (
                <td key={column.title} className={classOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Names and values, side by side. A pair without a value is left out. */
export function Facts({ facts }: { facts: [string, ReactNode][] }) {
  return (
    <dl className="facts">
      {facts
        .filter(([, value]) => !!value || value === 0)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
