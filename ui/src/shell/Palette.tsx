import { keepPreviousData } from '@tanstack/react-query';
import { Boxes, CornerDownLeft, FolderGit2, Layers, Route, Search, Server, Users, Waypoints } from 'lucide-react';
import { useId, useState, type KeyboardEvent, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { applicationLink } from '../api/application';
import { messageOf } from '../api/client';
import { useGet } from '../api/query';
import { keyOf, OVERVIEW, type Overview } from '../applications/overview';
import { useModal } from '../components/Dialog';
import { HealthBadge, SyncBadge } from '../components/Status';
import { setTheme } from './theme';
import { THEMES } from './UserMenu';
import './Palette.css';

const PAGES = [
  { label: 'Applications', to: '/applications', icon: Boxes },
  { label: 'Rollouts', to: '/rollouts', icon: Route },
  { label: 'Dependencies', to: '/dependencies', icon: Waypoints },
  { label: 'Projects', to: '/settings/projects', icon: Layers },
  { label: 'Repositories', to: '/settings/repos', icon: FolderGit2 },
  { label: 'Clusters', to: '/settings/clusters', icon: Server },
  { label: 'Accounts', to: '/settings/accounts', icon: Users },
];

interface Choice {
  key: string;
  label: string;
  mark: ReactNode;
  note: ReactNode;
  run: () => void;
}

function useChoices(text: string) {
  const navigate = useNavigate();
  const found = useGet<Overview>(
    OVERVIEW,
    { search: text, limit: text ? 30 : 5 },
    { placeholderData: keepPreviousData, gcTime: 0 },
  );
  const wanted = text.toLowerCase();
  const closeness = (name: string) => (name === wanted ? 2 : Number(name.includes(wanted)));
  const rows = (found.data?.items ?? []).toSorted((a, b) => closeness(b.name) - closeness(a.name));
  const applications = rows.map((row): Choice => ({
    key: keyOf(row),
    label: row.name,
    mark: <HealthBadge status={row.health} shape="icon" />,
    note: (
      <>
        {row.project}
        <SyncBadge status={row.sync} shape="icon" />
      </>
    ),
    run: () => void navigate(applicationLink(row)),
  }));
  const commands = [
    ...PAGES.map(({ label, to, icon: Icon }) => ({
      key: to,
      label,
      mark: <Icon />,
      note: 'Page',
      run: () => void navigate(to),
    })),
    ...THEMES.map(({ id, label, icon: Icon }) => ({
      key: id,
      label,
      mark: <Icon />,
      note: 'Theme',
      run: () => setTheme(id),
    })),
  ].filter(({ label }) => label.toLowerCase().includes(wanted));
  const choices: Choice[] = text ? [...commands, ...applications] : [...applications, ...commands];
  return { choices, error: found.error, isBehind: found.isPlaceholderData || found.isPending };
}

export function Palette({ onClose }: { onClose: () => void }) {
  const dialog = useModal();
  const id = useId();
  const [text, setText] = useState('');
  const [place, setPlace] = useState(0);
  const { choices, error, isBehind } = useChoices(text.trim());
  const at = Math.min(place, choices.length - 1);
  const choose = (choice: Choice | undefined) => {
    if (!choice) return;
    onClose();
    choice.run();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && event.key !== 'Enter') return;
    event.preventDefault();
    if (!step) {
      // What an earlier search has found may not be what was typed.
      if (!isBehind || choices[at]?.label.toLowerCase().includes(text.trim().toLowerCase())) choose(choices[at]);
      return;
    }
    const next = (at + step + choices.length) % Math.max(1, choices.length);
    setPlace(next);
    document.getElementById(`${id}-${next}`)?.scrollIntoView({ block: 'nearest' });
  };
  return (
    <dialog
      ref={dialog}
      className="dialog palette"
      aria-label="Go to"
      closedby="any"
      onClose={(event) => event.currentTarget.open || onClose()}
    >
      <div className="palette-search">
        <Search />
        <input
          role="combobox"
          aria-label="Go to"
          aria-expanded
          aria-controls={id}
          aria-activedescendant={at < 0 ? undefined : `${id}-${at}`}
          placeholder="Go to an Application or a page"
          spellCheck={false}
          value={text}
          onChange={(event) => {
            setText(event.target.value);
            setPlace(0);
          }}
          onKeyDown={onKeyDown}
        />
        <kbd>Esc</kbd>
      </div>
      <ul id={id} role="listbox" aria-label="Results" aria-busy={isBehind}>
        {choices.map((choice, index) => (
          <li
            key={choice.key}
            id={`${id}-${index}`}
            role="option"
            aria-selected={index === at}
            onClick={() => choose(choice)}
            onPointerMove={() => setPlace(index)}
          >
            {choice.mark}
            <span className="truncate spacer">{choice.label}</span>
            <span className="row faint">{choice.note}</span>
            <CornerDownLeft className="palette-enter" />
          </li>
        ))}
      </ul>
      {(error ?? choices.length === 0) && (
        <p className="muted">{error ? messageOf(error) : isBehind ? 'Searching…' : 'Nothing matches.'}</p>
      )}
    </dialog>
  );
}
