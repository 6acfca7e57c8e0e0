import type { Filters } from './filters';
import { number, STATES, type Count } from './overview';
import './Summary.css';

const STRIPES = 96;

/** Each share has a stripe at least, so that one failure among thousands shows. */
function stripes(counts: number[]): number[] {
  const total = counts.reduce((sum, count) => sum + count, 0);
  const shares = counts.map((count) => Math.ceil((count / (total || 1)) * STRIPES));
  const excess = shares.reduce((sum, share) => sum + share, 0) - STRIPES;
  const largest = shares.indexOf(Math.max(...shares));
  return shares.map((share, index) => (index === largest && total > 0 ? share - excess : share));
}

export function Summary({ counts, filters }: { counts: Count[] | undefined; filters: Filters }) {
  const tally = STATES.map(({ state }) => counts?.find((it) => it.facet === 'state' && it.value === state)?.count ?? 0);
  const shares = stripes(tally);
  return (
    <div className="summary card">
      <div className="summary-states" role="group" aria-label="Filter by state">
        {STATES.map(({ state, word, meaning, tone, icon: Icon }, index) => (
          <button
            key={state}
            type="button"
            data-tone={tally[index] ? tone : 'neutral'}
            aria-pressed={filters.chosen('state').includes(state)}
            onClick={() => filters.toggle('state', state)}
          >
            <strong>{counts ? number(tally[index] ?? 0) : '–'}</strong>
            <span className="summary-word">
              <Icon />
              {word}
            </span>
            <span className="summary-meaning truncate">{meaning}</span>
          </button>
        ))}
      </div>
      <div className="summary-stripes" aria-hidden>
        {STATES.flatMap(({ state, tone }, index) =>
          Array.from({ length: shares[index] ?? 0 }, (_, stripe) => <i key={`${state}${stripe}`} data-tone={tone} />),
        )}
      </div>
    </div>
  );
}
