import { ArrowDownWideNarrow, LayoutGrid, List, ListFilter, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../components/Button';
import { SearchField } from '../components/Field';
import { Menu } from '../components/Menu';
import { Segmented } from '../components/Tabs';
import { remember } from '../shell/preferences';
import { SORTS, useDraft, type Filters } from './filters';
import type { View } from './Items';

const VIEWS = [
  { id: 'list', label: 'List', icon: List },
  { id: 'tiles', label: 'Tiles', icon: LayoutGrid },
] as const;

interface Props {
  filters: Filters;
  view: View;
  /** In a narrow window the facets are behind a button. */
  showsFacets: boolean;
  onFacets: () => void;
  children: ReactNode;
}

export function Toolbar({ filters, view, showsFacets, onFacets, children }: Props) {
  const [search, setSearch] = useDraft(filters.search, (text) => filters.set({ search: text }));
  const setView = (next: View) => {
    remember('view', next);
    filters.set({ view: next });
  };
  return (
    <div className="apps-toolbar">
      {children}
      <SearchField
        label="Search Applications"
        value={search}
        onChange={setSearch}
        onKeyDown={(event) => {
          if (event.key !== 'ArrowDown' && event.key !== 'Enter') return;
          event.preventDefault();
          document.querySelector<HTMLElement>('.item-name')?.focus();
        }}
      />
      {filters.count > 0 && (
        <Button variant="quiet" icon={X} onClick={filters.clear}>
          Clear filters
        </Button>
      )}
      <span className="spacer" />
      <Button className="apps-facets-button" icon={ListFilter} aria-expanded={showsFacets} onClick={onFacets}>
        Filters
      </Button>
      <Menu
        variant="quiet"
        icon={ArrowDownWideNarrow}
        items={SORTS.map(({ id, label }) => ({
          label,
          checked: id === filters.sort.id,
          run: () => filters.set({ sort: id === 'attention' ? '' : id }),
        }))}
      >
        {filters.sort.label}
      </Menu>
      <Segmented label="View" tabs={VIEWS} value={view} onChange={setView} iconsOnly />
    </div>
  );
}
