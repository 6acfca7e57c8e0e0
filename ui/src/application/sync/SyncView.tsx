import { CircleSlash, Clock, RefreshCw, Scissors } from 'lucide-react';
import { useMemo, useState } from 'react';
import { revisionsOf, sourcesOf, type OperationState } from '../../api/application';
import { Button } from '../../components/Button';
import { Empty } from '../../components/States';
import { Badge, PhaseBadge, phaseLook, type Look } from '../../components/Status';
import { duration, RelativeTime, useNow } from '../../components/Time';
import { useAddress } from '../address';
import { CommitLine } from '../Commit';
import { useCurrent } from '../context';
import { useFollowing } from '../following';
import { keyOf } from '../objects';
import { chips, ObjectName } from '../parts';
import { describeInitiator, isUnderWay, plural } from '../state';
import { Prose } from '../Why';
import { hooksIn, stagesOf, type Stage, type Task } from './stages';
import './timeline.css';

const TASKS_AT_FIRST = 12;
/** Worst first. */
const TONES = ['bad', 'busy', 'warn', 'neutral', 'good'];

function lookOf({ result }: Task, isRunning: boolean): Look {
  if (!result) return { tone: 'neutral', icon: Clock, word: 'Waiting' };
  if (result.status === 'PruneSkipped') return { tone: 'neutral', icon: CircleSlash, word: 'Spared' };
  if (result.status === 'SyncFailed') return phaseLook('Failed');
  // A sync that has ended no longer waits for what it wrote.
  if (result.hookPhase === 'Running' && !isRunning) return { tone: 'neutral', icon: CircleSlash, word: 'Not awaited' };
  if (result.status === 'Pruned' && result.hookPhase === 'Succeeded')
    return { tone: 'good', icon: Scissors, word: 'Pruned' };
  return phaseLook(result.hookPhase ?? 'Succeeded');
}

function StageItem({ stage: { phase, wave, isPrune, tasks } }: { stage: Stage }) {
  const { app, forest } = useCurrent();
  const { inspect } = useAddress();
  const [isWhole, setWhole] = useState(false);
  const isIdle = ({ result }: Task) => Number(!!result?.message?.endsWith('unchanged'));
  const rows = tasks.map((task) => ({ ...task, look: lookOf(task, isUnderWay(app)) }));
  rows.sort((a, b) => TONES.indexOf(a.look.tone) - TONES.indexOf(b.look.tone) || isIdle(a) - isIdle(b));
  const title = isPrune ? 'Pruning' : wave === undefined ? phase : `${phase}, wave ${wave}`;
  return (
    <li aria-label={title}>
      <span className="timeline-mark">{rows[0] && <Badge {...rows[0].look} shape="icon" />}</span>
      <h3>
        {title} <span className="faint">{plural(tasks.length, 'object')}</span>
      </h3>
      <ul className="card tasks">
        {(isWhole ? rows : rows.slice(0, TASKS_AT_FIRST)).map(({ object, isHook, result, look }) => {
          const item = forest.byKey.get(keyOf(object));
          const name = <ObjectName object={object} />;
          return (
            <li key={keyOf(object)}>
              <Badge {...look} />
              <span className="row">
                {item ? (
                  <button type="button" onClick={() => inspect(item.key, isHook ? 'logs' : undefined)}>
                    {name}
                  </button>
                ) : (
                  name
                )}
                {isHook && <span className="chip">hook</span>}
              </span>
              <span className="muted">{(look.tone === 'busy' && item?.node.health?.message) || result?.message}</span>
            </li>
          );
        })}
        {!isWhole && rows.length > TASKS_AT_FIRST && (
          <li>
            <Button variant="quiet" size="small" onClick={() => setWhole(true)}>
              Show all
            </Button>
          </li>
        )}
      </ul>
    </li>
  );
}

function Elapsed({ state: { startedAt, finishedAt } }: { state: OperationState }) {
  const now = useNow(1000);
  return (
    startedAt &&
    `${finishedAt ? 'took' : 'running for'} ${duration((finishedAt ? Date.parse(finishedAt) : now) - Date.parse(startedAt))}`
  );
}

export function SyncView() {
  const { app, route, scope } = useCurrent();
  const state = app.status?.operationState;
  const revisions = revisionsOf(state?.syncResult);
  // The status has a hook only while it exists. Those of other revisions would take a render.
  const isOfNewest = revisions.join() === revisionsOf(app.status?.sync).join();
  const manifests = useFollowing<{ manifests?: string[] }>(`${route}/manifests`, scope, revisions.join(), {
    enabled: !!state && isOfNewest,
    gcTime: 0,
  }).data?.manifests;
  const hooks = useMemo(() => hooksIn((isOfNewest && manifests) || []), [manifests, isOfNewest]);
  if (app.operation && !isUnderWay(app)) return <Empty icon={Clock} tone="busy" title="A sync is about to begin" />;
  if (!state)
    return (
      <Empty icon={RefreshCw} title="It has never been synced">
        A sync shows here as it runs, by phase and wave.
      </Empty>
    );
  const { sync, initiatedBy } = state.operation ?? {};
  const traits = [
    sync?.dryRun && 'dry run',
    sync?.prune && 'prune',
    sync?.resources && 'some objects only',
    state.retryCount && `retry ${state.retryCount}`,
  ];
  return (
    <>
      <section className="card sync-summary" aria-label="Outcome">
        <div className="row wrap">
          <PhaseBadge phase={state.phase} shape="pill" />
          <span className="muted spacer">
            Began <RelativeTime time={state.startedAt} /> {describeInitiator(initiatedBy)} · <Elapsed state={state} />
          </span>
          {chips([...traits.filter((trait) => typeof trait === 'string'), ...(sync?.syncOptions ?? [])])}
        </div>
        {revisions.map((revision, index) => (
          <CommitLine
            key={index}
            app={app.metadata}
            revision={revision}
            sourceIndex={index || undefined}
            source={sourcesOf(state.syncResult ?? {})[index]}
          />
        ))}
        {state.message && (
          <p className="muted">
            <Prose text={state.message} />
          </p>
        )}
      </section>
      <ol className="timeline" aria-label="Phases and waves">
        {stagesOf(state, app.status?.resources ?? [], hooks).map((stage) => (
          <StageItem key={[stage.phase, stage.wave, stage.isPrune].join()} stage={stage} />
        ))}
      </ol>
    </>
  );
}
