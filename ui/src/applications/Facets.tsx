import { useState, type ReactNode } from 'react';
import { Badge, healthLook, syncLook } from '../components/Status';
import { useClusterNames } from './clusterNames';
import type { Facet, Filters } from './filters';
import { number, type Count } from './overview';
import './Facets.css';

const AT_FIRST = 6;

interface Props {
  counts: Count[];
  filters: Filters;
}

interface GroupProps extends Props {
  facet: Facet;
  title: string;
  /** Values that are offered even if nothing has them, in this order. */
  always?: string[];
  show?: (value: string) => ReactNode;
  /** With this, a value can also be typed. */
  placeholder?: string;
}

function Group({ facet, title, always = [], show = (value) => value, placeholder, counts, filters }: GroupProps) {
  const [isOpen, setOpen] = useState(false);
  const [typed, setTyped] = useState('');
  const chosen = filters.chosen(facet);
  const own = new Map(counts.filter((it) => it.facet === facet && it.value).map((it) => [it.value, it.count]));
  const all = [...new Set([...always, ...own.keys(), ...chosen])];
  const shown = all.filter(
    (value, place) => chosen.includes(value) || (value.includes(typed) && (isOpen || !!typed || place < AT_FIRST)),
  );
  const hasMore = all.length > AT_FIRST;
  if (all.length === 0 && facet !== 'label') return null;
  return (
    <fieldset className="facet">
      <legend className="eyebrow">{title}</legend>
      {placeholder && (isOpen || facet === 'label') && (
        <input
          className="input"
          aria-label={`Filter by ${facet}`}
          placeholder={placeholder}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== 'Enter' || !typed.trim()) return;
            filters.choose(facet, [...new Set([...chosen, typed.trim()])]);
            setTyped('');
          }}
        />
      )}
      {shown.map((value) => (
        <label key={value} title={value} data-empty={!own.has(value) || undefined}>
          <input type="checkbox" checked={chosen.includes(value)} onChange={() => filters.toggle(facet, value)} />
          <span className="truncate spacer">{show(value)}</span>
          {/* A typed selector has no count of its own. */}
          {(own.has(value) || facet !== 'label') && <span className="facet-count">{number(own.get(value) ?? 0)}</span>}
        </label>
      ))}
      {hasMore && (
        <button type="button" className="facet-more" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? 'Show fewer' : 'Show more'}
        </button>
      )}
    </fieldset>
  );
}

export function Facets(props: Props) {
  const clusterName = useClusterNames();
  return (
    <>
      <Group
        {...props}
        facet="health"
        title="Health"
        always={['Degraded', 'Progressing', 'Missing', 'Suspended', 'Unknown', 'Healthy']}
        show={(value) => <Badge {...healthLook(value)} />}
      />
      <Group
        {...props}
        facet="sync"
        title="Sync"
        always={['OutOfSync', 'Unknown', 'Synced']}
        show={(value) => <Badge {...syncLook(value)} />}
      />
      <Group {...props} facet="project" title="Project" placeholder="Name" />
      <Group {...props} facet="cluster" title="Cluster" placeholder="Name or URL" show={clusterName} />
      <Group {...props} facet="namespace" title="Namespace" placeholder="Name" />
      <Group {...props} facet="label" title="Labels" placeholder="key=value" />
    </>
  );
}
