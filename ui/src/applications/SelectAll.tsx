import { api } from '../api/client';
import { toast, toastError } from '../components/toast';
import type { Filters } from './filters';
import { MOST_ROWS, number, OVERVIEW, type Overview } from './overview';
import type { Selection } from './selection';

export function SelectAll({
  filters,
  matching,
  selection,
}: {
  filters: Filters;
  matching: number;
  selection: Selection;
}) {
  const count = selection.rows.length;
  const select = async () => {
    const { items, metadata } = await api.get<Overview>(OVERVIEW, { ...filters.query, limit: MOST_ROWS });
    selection.replace(items);
    if (metadata.matching > items.length)
      toast(`Selected the first ${number(items.length)}, which is the most at once`);
  };
  return (
    <label className="item-pick">
      <input
        type="checkbox"
        aria-label="Select all that match"
        checked={count > 0}
        ref={(box) => {
          if (box) box.indeterminate = count > 0 && count !== matching;
        }}
        onChange={() => (count > 0 ? selection.replace([]) : void select().catch(toastError))}
      />
    </label>
  );
}
