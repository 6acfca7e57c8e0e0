import { Link } from 'react-router';
import type { Application } from '../api/application';
import { Button } from '../components/Button';
import { Note } from '../components/States';
import { rolloutLink } from '../rollouts/set';
import { useAddress } from './address';
import { useCurrent, useMay } from './context';
import { useFollowing } from './following';
import { awaitsConfirmation, isSyncing, plural } from './state';
import { isBroken, Prose, Why, type Explanation } from './Why';

/** What holds it may be another Application, whose changes this page does not hear of. */
const RECHECK_MS = 3000;
const SHOWN_WARNINGS = 2;

function toneOf(app: Application, why: Explanation) {
  if (isBroken(why) || app.status?.conditions?.some(({ type }) => type.endsWith('Error'))) return 'bad';
  return isSyncing(app) || app.status?.health?.status === 'Progressing' ? 'busy' : 'warn';
}

/** Why the Application is not done, and the conditions that this leaves unsaid. */
export function Waiting() {
  const { app, ownRoute, scope, open } = useCurrent();
  const { view, show } = useAddress();
  const [maySync, mayUpdate] = [useMay('sync'), useMay('update')];
  const { data } = useFollowing<Explanation>(`${ownRoute}/why`, scope, app.metadata.resourceVersion, {
    gcTime: 0,
    refetchInterval: ({ state }) => (state.data?.done ? false : RECHECK_MS),
  });
  const why = data?.done ? undefined : data;
  const isSaid = (type: string, message: string) =>
    !!why && (/^(Dependency|Deletion|SyncError)/.test(type) || why.chain.some(({ text }) => text.includes(message)));
  const unsaid = (app.status?.conditions ?? []).filter(({ type, message }) => !isSaid(type, message));
  const set = why?.chain.find(({ kind }) => kind === 'ApplicationSet');
  const toPrune = why?.remedy.match(/`headway app sync --prune (?:\S+\/)?(\S+)`/)?.[1];
  return (
    <>
      {why && (
        <Why explanation={why} tone={toneOf(app, why)}>
          {set && (
            <Link className="button" data-size="small" to={rolloutLink(set)}>
              Open the rollout
            </Link>
          )}
          {isSyncing(app) && view !== 'sync' && (
            <Button size="small" onClick={() => show('sync')}>
              Follow the sync
            </Button>
          )}
          {!isSyncing(app) && app.status?.sync?.status === 'OutOfSync' && view !== 'diff' && (
            <Button size="small" onClick={() => show('diff')}>
              Show the diff
            </Button>
          )}
          {maySync && toPrune === app.metadata.name && (
            <Button size="small" onClick={() => open({ dialog: 'sync', prune: true })}>
              Sync and prune
            </Button>
          )}
          {mayUpdate && awaitsConfirmation(app) && (
            <Button size="small" onClick={() => open({ dialog: 'confirm' })}>
              Review the deletions
            </Button>
          )}
        </Why>
      )}
      {unsaid.slice(0, SHOWN_WARNINGS).map(({ type, message }, index) => (
        <Note key={index} tone={type.endsWith('Error') ? 'bad' : 'warn'}>
          <strong>{type}</strong> <Prose text={message} />{' '}
          {index === SHOWN_WARNINGS - 1 && unsaid.length > SHOWN_WARNINGS && (
            <button type="button" className="link" onClick={() => show('details')}>
              {plural(unsaid.length - SHOWN_WARNINGS, 'more condition')}
            </button>
          )}
        </Note>
      ))}
    </>
  );
}
