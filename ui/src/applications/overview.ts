/** The server filters, counts and orders the Applications. The browser holds one window of rows. */

import { CircleCheck, Hourglass, LoaderCircle, TriangleAlert } from 'lucide-react';
import type { Health, Phase, Sync } from '../api/application';
import type { Look } from '../components/Status';

export const OVERVIEW = 'api/headway/v1/overview';
export const OVERVIEW_STREAM = 'api/headway/v1/stream/overview';
/** The most rows that one request gives. */
export const MOST_ROWS = 1000;

export type State = 'attention' | 'moving' | 'waiting' | 'settled';

export interface Row {
  name: string;
  namespace: string;
  project: string;
  cluster: string;
  destinationNamespace: string;
  sources: { repoURL: string; part: string; targetRevision: string; revision: string | null }[];
  state: State;
  health: Health;
  sync: Sync;
  phase: Phase | null;
  lastSync: string | null;
  policy: 'automated' | 'rollout' | 'manual';
  isBeingDeleted: boolean;
  objects: number;
  leftOver: number;
  reason: string;
}

export interface Count {
  facet: string;
  value: string;
  count: number;
}

export interface Overview {
  metadata: { total: number; matching: number; offset: number };
  counts: Count[];
  items: Row[];
}

export const STATES: (Look & { state: State; meaning: string })[] = [
  {
    state: 'attention',
    word: 'Need attention',
    meaning: 'Degraded, failed or in error',
    tone: 'bad',
    icon: TriangleAlert,
  },
  { state: 'moving', word: 'In motion', meaning: 'Syncing or progressing', tone: 'busy', icon: LoaderCircle },
  { state: 'waiting', word: 'Waiting', meaning: 'Out of sync, held or suspended', tone: 'warn', icon: Hourglass },
  { state: 'settled', word: 'Settled', meaning: 'Synced and healthy', tone: 'good', icon: CircleCheck },
];

export const keyOf = ({ namespace, name }: Row) => `${namespace}/${name}`;

export const number = (count: number) => count.toLocaleString('en');

export const counted = (count: number, noun: string) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
