import { Boxes, SearchX } from 'lucide-react';
import { useState } from 'react';
import { useStream } from '../api/stream';
import { Button } from '../components/Button';
import { PageHeader } from '../components/PageHeader';
import { Empty, ErrorState, Loading } from '../components/States';
import { remembered } from '../shell/preferences';
import { BulkBar } from './BulkBar';
import { Facets } from './Facets';
import { useFilters } from './filters';
import { FIRST_WINDOW, Items, type View } from './Items';
import { NewApplication } from './NewApplication';
import { counted, number, OVERVIEW_STREAM, type Overview } from './overview';
import { SelectAll } from './SelectAll';
import { useSelection } from './selection';
import { Summary } from './Summary';
import { Toolbar } from './Toolbar';
import './ApplicationsPage.css';

export default function ApplicationsPage() {
  const filters = useFilters();
  const selection = useSelection();
  const [showsFacets, setShowsFacets] = useState(false);
  const [window, setWindow] = useState(FIRST_WINDOW);
  const question = JSON.stringify(filters.query);
  // The last answer stays until the next has come.
  const [answer, setAnswer] = useState<{ question: string; overview: Overview | undefined }>();
  const error = useStream<Overview>(
    OVERVIEW_STREAM,
    { ...filters.query, ...(answer?.question === question ? window : FIRST_WINDOW) },
    {
      onItems: (items) => {
        if (answer?.question !== question) setWindow(FIRST_WINDOW);
        setAnswer({ question, overview: items.at(-1) });
      },
    },
  );

  const overview = answer?.overview;
  const { total = 0, matching = 0 } = overview?.metadata ?? {};
  const view =
    (['list', 'tiles'] as const).find((it) => it === filters.view) ?? remembered<View>('view', ['list', 'tiles']);
  const selectAll = <SelectAll filters={filters} matching={matching} selection={selection} />;

  function content() {
    if (error) return <ErrorState error={error} />;
    if (!overview) return <Loading />;
    if (total === 0) {
      return (
        <Empty icon={Boxes} title="No Applications yet">
          An Application deploys a folder or a chart to a cluster. Those that you may see appear here as soon as they
          are created, also by <code>kubectl</code> or <code>headway app create</code>.
        </Empty>
      );
    }
    if (matching === 0) {
      return (
        <Empty icon={SearchX} title="Nothing matches" action={<Button onClick={filters.clear}>Show all</Button>}>
          The filters hide {total === 1 ? 'the one Application' : `all ${counted(total, 'Application')}`}.
        </Empty>
      );
    }
    return (
      <Items
        key={view}
        question={answer.question}
        overview={overview}
        view={view}
        selection={selection}
        selectAll={selectAll}
        onWindow={setWindow}
      />
    );
  }

  return (
    <div className="apps" data-facets={showsFacets || undefined}>
      <PageHeader
        title="Applications"
        status={
          <span className="apps-count" role="status">
            {overview && (matching === total ? number(total) : `${number(matching)} of ${number(total)}`)}
          </span>
        }
      >
        <NewApplication />
      </PageHeader>
      <Summary counts={overview?.counts} filters={filters} />
      <Toolbar filters={filters} view={view} showsFacets={showsFacets} onFacets={() => setShowsFacets(!showsFacets)}>
        {view === 'tiles' && selectAll}
      </Toolbar>
      <div className="apps-items">
        {content()}
        {selection.rows.length > 0 && <BulkBar selection={selection} />}
      </div>
      <aside className="apps-facets" aria-label="Filters">
        <Facets counts={overview?.counts ?? []} filters={filters} />
      </aside>
    </div>
  );
}
