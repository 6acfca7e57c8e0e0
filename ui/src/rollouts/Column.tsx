import { ArrowRight, Hand, Hourglass, Rows3 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { applicationLink, revisionsOf } from '../api/application';
import { Revision } from '../application/Commit';
import { Prose } from '../application/Why';
import { Button } from '../components/Button';
import { Badge } from '../components/Status';
import { RelativeTime } from '../components/Time';
import type { Outline } from './collection';
import { dependenciesOf, nameOf } from './dependencies';
import { Gate } from './Gate';
import { entryLook, stepLook } from './looks';
import { isQueued, type Entry, type Rollout, type Step } from './set';

const AT_FIRST = 20;
const SAID_BY_THE_BADGE = /^is (syncing|Progressing|Degraded): /;
/** A step with more has one bar, in place of one for each Application. */
const MOST_SEGMENTS = 24;

interface Members {
  namespace: string;
  apps: ReadonlyMap<string, Outline> | undefined;
}

/** What it was last synced to, where that is known. */
function runningOf(app: Outline | undefined): string[] {
  const last = app?.status?.operationState;
  return last?.phase === 'Succeeded' && !last.operation?.sync?.dryRun ? revisionsOf(last.syncResult) : [];
}

export function Card({ entry, holds, namespace, apps }: { entry: Entry; holds?: string } & Members) {
  const place = { namespace, name: entry.application };
  const [look, app] = [entryLook(entry), apps?.get(nameOf(place))];
  const running = entry.status === 'Healthy' ? [] : runningOf(app);
  const after = app ? dependenciesOf(app.metadata).map(({ name }) => name) : [];
  return (
    <li>
      <Link to={applicationLink(place)} className="member" data-tone={look.tone} data-holds={!!holds || undefined}>
        <span className="row">
          <strong className="truncate spacer" title={entry.application}>
            {entry.application}
          </strong>
          <Badge {...look} />
        </span>
        {entry.targetRevisions?.map((revision, index) => (
          <span key={index} className="row member-revision">
            {running[index] && running[index] !== revision && (
              <>
                <Revision revision={running[index]} />
                <ArrowRight role="img" aria-label="to" />
              </>
            )}
            <Revision revision={revision} />
            {index === 0 && (
              <span className="faint">
                <RelativeTime time={entry.lastTransitionTime} />
              </span>
            )}
          </span>
        ))}
        {entry.status !== 'Healthy' && (
          <span className={`member-message ${isQueued(entry) ? 'faint' : 'muted'}`}>
            <Prose text={entry.message?.replace(SAID_BY_THE_BADGE, '') ?? ''} />
          </span>
        )}
        {after.length > 0 && <span className="member-message faint">depends on {after.join(', ')}</span>}
        {holds && (
          <span className="member-holds">
            <Hand />
            {holds}
          </span>
        )}
      </Link>
    </li>
  );
}

export function Cards({
  entries,
  holds,
  ...members
}: { entries: Entry[]; holds?: (entry: Entry) => string | undefined } & Members) {
  const [limit, setLimit] = useState(AT_FIRST);
  return (
    <ul className="members">
      {entries.slice(0, limit).map((entry) => (
        <Card key={entry.application} entry={entry} holds={holds?.(entry)} {...members} />
      ))}
      {entries.length > limit && (
        <li>
          <Button variant="quiet" size="small" onClick={() => setLimit(limit * 5)}>
            Show more ({entries.length - limit} left)
          </Button>
        </li>
      )}
    </ul>
  );
}

export function Column({
  step,
  rollout,
  approve,
  ...members
}: { step: Step; rollout: Rollout; approve: ReactNode } & Members) {
  const look = stepLook(step, rollout);
  const { number, entries, done } = step;
  const isAwaited = rollout.steps.some(({ state }) => state === 'later') || entries.some(isQueued);
  const holds = (entry: Entry) => (isAwaited && rollout.holders.includes(entry) ? 'Holds the rest' : undefined);
  const segments =
    entries.length > MOST_SEGMENTS
      ? [
          { tone: 'good', size: done },
          { tone: 'neutral', size: entries.length - done },
        ]
      : entries.toReversed().map((entry) => ({ tone: entryLook(entry).tone, size: 1 }));
  return (
    <li
      className="step"
      data-state={step.state}
      aria-label={`Step ${number}`}
      aria-current={step.state === 'current' ? 'step' : undefined}
    >
      <div className="step-track" data-tone={look.tone}>
        <span className="step-mark">
          <Badge {...look} shape="icon" />
        </span>
        <span className="eyebrow">Step {number}</span>
      </div>
      <div className="step-body">
        <div className="step-head">
          <div className="row">
            <h2 className="truncate spacer" title={step.selector}>
              {step.title}
            </h2>
            <span className="faint">
              {done} of {entries.length} done
            </span>
          </div>
          <div className="step-bar" aria-hidden>
            {segments
              .filter(({ size }) => size > 0)
              .map(({ tone, size }, index) => (
                <span key={index} data-tone={tone} style={{ flexGrow: size }} />
              ))}
          </div>
          <div className="step-rules faint">
            <span>
              <Rows3 />
              {step.maxUpdate === undefined ? 'all at once' : `${step.maxUpdate} at a time`}
            </span>
            {rollout.soak && number > 1 && (
              <span>
                <Hourglass />
                after {rollout.soak} soak
              </span>
            )}
            {step.pauses && (
              <span>
                <Hand />
                on approval
              </span>
            )}
          </div>
        </div>
        <Gate step={step} rollout={rollout}>
          {approve}
        </Gate>
        {entries.length > 0 ? (
          <Cards entries={entries} holds={holds} {...members} />
        ) : (
          <p className="faint step-empty">No Application has the labels {step.selector}.</p>
        )}
      </div>
    </li>
  );
}
