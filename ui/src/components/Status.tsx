/** A status is always an icon and a word, never a colour alone. */

import {
  Check,
  CircleArrowUp,
  CircleCheck,
  CircleDashed,
  CircleHelp,
  CirclePause,
  CircleStop,
  CircleX,
  Clock,
  Heart,
  HeartCrack,
  LoaderCircle,
  type LucideIcon,
} from 'lucide-react';
import type { Health, Phase, Sync } from '../api/application';
import './Status.css';

export type Tone = 'good' | 'busy' | 'warn' | 'bad' | 'paused' | 'neutral';

export interface Look {
  tone: Tone;
  icon: LucideIcon;
  word: string;
}

const UNKNOWN: Look = { tone: 'neutral', icon: CircleHelp, word: 'Unknown' };

const HEALTH: Partial<Record<string, Look>> = {
  Healthy: { tone: 'good', icon: Heart, word: 'Healthy' },
  Progressing: { tone: 'busy', icon: LoaderCircle, word: 'Progressing' },
  Degraded: { tone: 'bad', icon: HeartCrack, word: 'Degraded' },
  Suspended: { tone: 'paused', icon: CirclePause, word: 'Suspended' },
  Missing: { tone: 'warn', icon: CircleDashed, word: 'Missing' },
};

const SYNC: Partial<Record<string, Look>> = {
  Synced: { tone: 'good', icon: CircleCheck, word: 'Synced' },
  OutOfSync: { tone: 'warn', icon: CircleArrowUp, word: 'Out of sync' },
};

const PHASE: Partial<Record<string, Look>> = {
  Pending: { tone: 'neutral', icon: Clock, word: 'Pending' },
  Running: { tone: 'busy', icon: LoaderCircle, word: 'Running' },
  Terminating: { tone: 'warn', icon: CircleStop, word: 'Terminating' },
  Succeeded: { tone: 'good', icon: Check, word: 'Succeeded' },
  Failed: { tone: 'bad', icon: CircleX, word: 'Failed' },
  Error: { tone: 'bad', icon: CircleX, word: 'Error' },
};

export const healthLook = (status: string | undefined) => HEALTH[status ?? ''] ?? UNKNOWN;
export const syncLook = (status: string | undefined) => SYNC[status ?? ''] ?? UNKNOWN;
export const phaseLook = (phase: string | undefined) => PHASE[phase ?? ''] ?? UNKNOWN;

interface Shape {
  /** `text` is for tables, `pill` for headings, and `icon` keeps the word for the tooltip and for screen readers. */
  shape?: 'text' | 'pill' | 'icon';
}

export function Badge({ tone, icon: Icon, word, shape = 'text' }: Look & Shape) {
  return (
    <span className="badge" data-tone={tone} data-shape={shape} title={shape === 'icon' ? word : undefined}>
      <Icon className={Icon === LoaderCircle ? 'spin' : undefined} />
      <span className={shape === 'icon' ? 'visually-hidden' : 'truncate'}>{word}</span>
    </span>
  );
}

export const HealthBadge = ({ status, shape }: { status: Health | undefined } & Shape) => (
  <Badge {...healthLook(status)} shape={shape} />
);

export const SyncBadge = ({ status, shape }: { status: Sync | undefined } & Shape) => (
  <Badge {...syncLook(status)} shape={shape} />
);

export const PhaseBadge = ({ phase, shape }: { phase: Phase | undefined } & Shape) => (
  <Badge {...phaseLook(phase)} shape={shape} />
);
