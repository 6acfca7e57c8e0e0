import {
  Check,
  CircleX,
  Clock,
  Hand,
  Hourglass,
  LoaderCircle,
  Minus,
  OctagonAlert,
  Trash2,
  TriangleAlert,
} from 'lucide-react';
import type { Look } from '../components/Status';
import { hasFailed, isQueued, isRolling, type ApplicationSet, type Entry, type Rollout, type Step } from './set';

const DONE: Look = { tone: 'good', icon: Check, word: 'Done' };
const WAITING: Look = { tone: 'neutral', icon: Clock, word: 'Waiting' };

export function entryLook(entry: Entry): Look {
  if (entry.status === 'Healthy') return DONE;
  if (hasFailed(entry))
    return { tone: 'bad', icon: CircleX, word: entry.message?.startsWith('is Degraded') ? 'Degraded' : 'Failed' };
  if (entry.status === 'Waiting')
    return isQueued(entry) || entry.message?.startsWith('has yet')
      ? WAITING
      : { tone: 'warn', icon: TriangleAlert, word: 'Held' };
  return {
    tone: 'busy',
    icon: LoaderCircle,
    word: entry.message?.startsWith('is syncing') ? 'Syncing' : 'Progressing',
  };
}

function movingLook({ holders, awaitsApproval, soakEndsAt }: Rollout): Look {
  if (holders.some(hasFailed)) return { tone: 'bad', icon: OctagonAlert, word: 'Held' };
  if (awaitsApproval) return { tone: 'paused', icon: Hand, word: 'Needs approval' };
  if (soakEndsAt) return { tone: 'busy', icon: Hourglass, word: 'Soaking' };
  return { tone: 'busy', icon: LoaderCircle, word: 'Rolling out' };
}

export function stepLook({ state, entries }: Step, rollout: Rollout): Look {
  if (entries.length === 0) return { tone: 'neutral', icon: Minus, word: 'Empty' };
  return state === 'done' ? DONE : state === 'later' ? WAITING : movingLook(rollout);
}

export function setLook(set: ApplicationSet, rollout: Rollout): Look {
  if (set.metadata.deletionTimestamp) return { tone: 'warn', icon: Trash2, word: 'Being deleted' };
  if (rollout.error && !rollout.awaitsApproval) return { tone: 'bad', icon: CircleX, word: 'Error' };
  if (rollout.current || rollout.awaitsApproval) return movingLook(rollout);
  if (!set.status) return WAITING;
  const isWell = isRolling(set)
    ? rollout.unmatched.every(({ status }) => status === 'Healthy')
    : (set.status.resources ?? []).every(({ status, health }) => status === 'Synced' && health?.status === 'Healthy');
  return isWell ? { ...DONE, word: 'Up to date' } : { tone: 'warn', icon: TriangleAlert, word: 'Not settled' };
}
