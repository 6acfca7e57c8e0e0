import { ChevronRight, Route, SearchX } from 'lucide-react';
import { Fragment, useState } from 'react';
import { Link } from 'react-router';
import { plural } from '../application/state';
import { Button } from '../components/Button';
import { Empty, ErrorState, Loading } from '../components/States';
import { Badge } from '../components/Status';
import { useSets } from './collection';
import { nameOf } from './dependencies';
import { TimeLeft } from './Gate';
import { setLook, stepLook } from './looks';
import { Sections, useSearch } from './Sections';
import { rolloutLink, rolloutOf, type ApplicationSet, type Rollout } from './set';
import './RolloutsPage.css';

const AT_ONCE = 100;
const TONES = ['bad', 'paused', 'warn', 'busy', 'neutral', 'good'];

function Remark({ rollout: { holders, current, soakEndsAt, awaitsApproval, error } }: { rollout: Rollout }) {
  if (error) return error.replace(/; run `.*?`/, '');
  if (holders[0]) return `${holders[0].application} ${holders[0].message ?? ''}`;
  if (!current) return null;
  if (soakEndsAt)
    return (
      <>
        Step {current.number} starts in <TimeLeft until={soakEndsAt} />
      </>
    );
  return `Step ${current.number} ${awaitsApproval ? 'waits for approval' : (current.entries[0]?.message ?? '')}`;
}

function Steps({ set, rollout }: { set: ApplicationSet; rollout: Rollout }) {
  if (rollout.steps.length === 0) {
    const apps = set.status?.resources ?? [];
    const well = apps.filter(({ status, health }) => status === 'Synced' && health?.status === 'Healthy');
    return (
      <span className="faint">
        All at once{apps.length > 0 && ` · ${well.length} of ${apps.length} Synced and Healthy`}
      </span>
    );
  }
  return rollout.steps.map((step) => {
    const look = stepLook(step, rollout);
    return (
      <Fragment key={step.number}>
        {step.number > 1 && <ChevronRight />}
        <span className="set-step" data-tone={look.tone} data-state={step.state}>
          <Badge {...look} shape="icon" />
          <span className="truncate">{step.title}</span>
          {step.entries.length > 1 && (
            <span className="faint">
              {step.done}/{step.entries.length}
            </span>
          )}
        </span>
      </Fragment>
    );
  });
}

function Sets({ text }: { text: string }) {
  const { items, error } = useSets();
  const [limit, setLimit] = useState(AT_ONCE);
  if (!items) return error ? <ErrorState error={error} /> : <Loading />;
  if (items.size === 0) {
    return (
      <Empty icon={Route} title="No ApplicationSets">
        A set with the strategy <code>RollingSync</code> takes each commit through its Applications in steps, such as
        dev, staging and prod. Those that you may see appear here.
      </Empty>
    );
  }
  const rows = [...items.values()]
    .filter(({ metadata }) => metadata.name.includes(text))
    .map((set) => {
      const rollout = rolloutOf(set);
      return { set, rollout, look: setLook(set, rollout) };
    })
    .sort(
      (a, b) =>
        TONES.indexOf(a.look.tone) - TONES.indexOf(b.look.tone) ||
        a.set.metadata.name.localeCompare(b.set.metadata.name),
    );
  if (rows.length === 0) return <Empty icon={SearchX} title="No set has such a name" />;
  return (
    <>
      <ul className="card sets" aria-label="Sets">
        {rows.slice(0, limit).map(({ set, rollout, look }) => (
          <li key={nameOf(set.metadata)}>
            <Link to={rolloutLink(set.metadata)}>
              <span className="set-name">
                <strong className="truncate">{set.metadata.name}</strong>
                <span className="faint truncate">
                  {plural(set.status?.resourcesCount ?? 0, 'Application')} · {set.metadata.namespace}
                </span>
              </span>
              <span>
                <Badge {...look} shape="pill" />
              </span>
              <span className="set-steps">
                <Steps set={set} rollout={rollout} />
              </span>
              <span className="set-remark muted">
                <Remark rollout={rollout} />
              </span>
            </Link>
          </li>
        ))}
      </ul>
      {rows.length > limit && (
        <Button onClick={() => setLimit(limit + AT_ONCE)}>Show more ({rows.length - limit} left)</Button>
      )}
    </>
  );
}

export default function RolloutsPage() {
  const search = useSearch();
  return (
    <div className="page">
      <Sections
        title="Rollouts"
        description="How far each ApplicationSet has taken its newest commit."
        search={search}
      />
      <Sets text={search.value.trim().toLowerCase()} />
    </div>
  );
}
