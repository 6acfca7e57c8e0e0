import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { NavLink } from 'react-router';
import { moveFocus } from './focus';
import './Tabs.css';

interface Tab<Id> {
  id: Id;
  label: string;
  icon?: LucideIcon;
  /** A count, say. */
  note?: ReactNode;
}

interface Props<Id> {
  label: string;
  tabs: readonly (Tab<Id> | false)[];
  value: Id;
  onChange: (id: Id) => void;
}

function Inside({ label, icon: Icon, note }: Tab<string>) {
  return (
    <>
      {Icon && <Icon />}
      {label}
      {note !== undefined && <span className="tab-note">{note}</span>}
    </>
  );
}

export function Tabs<Id extends string>({ label, tabs, value, onChange }: Props<Id>) {
  return (
    <div
      className="tabs"
      role="tablist"
      aria-label={label}
      onKeyDown={(event) => moveFocus(event, 'button', 'ArrowLeft', 'ArrowRight')?.click()}
    >
      {tabs
        .filter((tab) => !!tab)
        .map((tab) => (
          <button
            key={tab.id}
            type="button"
            role="tab"
            aria-selected={tab.id === value}
            tabIndex={tab.id === value ? 0 : -1}
            onClick={() => onChange(tab.id)}
          >
            <Inside {...tab} />
          </button>
        ))}
    </div>
  );
}

/** Tabs that are pages: each `id` is a path. */
export function LinkTabs({ label, tabs }: { label: string; tabs: readonly Tab<string>[] }) {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <NavLink key={tab.id} to={tab.id}>
          <Inside {...tab} />
        </NavLink>
      ))}
    </nav>
  );
}

/** A choice among a few ways to show the same thing. */
export function Segmented<Id extends string>({
  label,
  tabs,
  value,
  onChange,
  iconsOnly,
}: Props<Id> & { iconsOnly?: boolean }) {
  return (
    <div className="segmented" role="group" aria-label={label}>
      {tabs
        .filter((tab) => !!tab)
        .map((tab) => (
          <button
            key={tab.id}
            type="button"
            aria-pressed={tab.id === value}
            aria-label={iconsOnly ? tab.label : undefined}
            title={iconsOnly ? tab.label : undefined}
            onClick={() => onChange(tab.id)}
          >
            <Inside {...tab} label={iconsOnly ? '' : tab.label} />
          </button>
        ))}
    </div>
  );
}
