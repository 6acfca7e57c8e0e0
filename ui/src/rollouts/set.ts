/** An ApplicationSet, and where its rollout stands. */

import type { Metadata, ResourceStatus, Spec } from '../api/application';

export interface Entry {
  application: string;
  status: 'Waiting' | 'Pending' | 'Progressing' | 'Healthy';
  /** From 1, or -1 where no step selects it. */
  step: string;
  message?: string;
  targetRevisions?: string[];
  lastTransitionTime?: string;
}

interface StepSpec {
  matchExpressions?: { key?: string; operator?: string; values?: string[] }[];
  maxUpdate?: number | string;
}

export interface ApplicationSet {
  metadata: Metadata;
  spec: {
    strategy?: { type?: string; rollingSync?: { steps?: StepSpec[] } };
    template?: { metadata?: Partial<Metadata>; spec?: Partial<Spec> };
    syncPolicy?: { preserveResourcesOnDeletion?: boolean };
  };
  status?: {
    conditions?: { type: string; status: string; message: string }[];
    applicationStatus?: Entry[];
    resources?: ResourceStatus[];
    resourcesCount?: number;
  };
}

export interface Step {
  number: number;
  /** Such as `staging`, from its expressions. */
  title: string;
  selector: string;
  maxUpdate?: number | string;
  pauses: boolean;
  state: 'done' | 'current' | 'later';
  /** Those that hold the step come first. */
  entries: Entry[];
  done: number;
}

export interface Rollout {
  steps: Step[];
  current?: Step;
  unmatched: Entry[];
  /** The Applications of the current step that wait for something of their own. */
  holders: Entry[];
  soak?: string;
  soakEndsAt?: number;
  awaitsApproval: boolean;
  error?: string;
}

export const rolloutLink = ({ namespace, name }: { namespace: string; name: string }) =>
  `/rollouts/${encodeURIComponent(namespace)}/${encodeURIComponent(name)}`;

export const isRolling = (set: ApplicationSet) => set.spec.strategy?.type === 'RollingSync';

export const raised = (set: ApplicationSet, type: string) =>
  set.status?.conditions?.find((condition) => condition.type === type && condition.status === 'True')?.message;

/** It waits for the rollout, and not for anything of its own. */
export const isQueued = (entry: Entry) => !!entry.message?.startsWith('waits for ');

export const hasFailed = (entry: Entry) =>
  /^(failed to sync|is Degraded|cannot be compared|lacks the spec)/.test(entry.message ?? '');

const rank = (entry: Entry) => (hasFailed(entry) ? 0 : entry.status === 'Healthy' ? 3 : isQueued(entry) ? 2 : 1);

function describe({ matchExpressions = [] }: StepSpec) {
  const values = matchExpressions.map(
    ({ operator, values = [] }) => (operator === 'NotIn' ? 'not ' : '') + values.join(', '),
  );
  const terms = matchExpressions.map(
    ({ key = '', operator, values = [] }) => `${key} ${operator === 'NotIn' ? 'not in' : 'in'} (${values.join(', ')})`,
  );
  return { title: values.join(' · ') || 'all others', selector: terms.join(' and ') };
}

export function rolloutOf(set: ApplicationSet): Rollout {
  const annotations = set.metadata.annotations ?? {};
  const pauses = annotations['headway/pause-before']?.split(',').map(Number) ?? [];
  const byStep = Map.groupBy(set.status?.applicationStatus ?? [], ({ step }) => Number(step));
  const specs = (isRolling(set) && set.spec.strategy?.rollingSync?.steps) || [];
  let hasCurrent = false;
  const steps = specs.map((spec, index): Step => {
    const entries = (byStep.get(index + 1) ?? []).toSorted((a, b) => rank(a) - rank(b));
    const done = entries.filter(({ status }) => status === 'Healthy').length;
    const state = done === entries.length ? 'done' : hasCurrent ? 'later' : 'current';
    hasCurrent ||= state === 'current';
    return {
      number: index + 1,
      ...describe(spec),
      maxUpdate: spec.maxUpdate,
      pauses: pauses.includes(index + 1),
      state,
      entries,
      done,
    };
  });
  const current = steps.find(({ state }) => state === 'current');
  const progress = raised(set, 'RolloutProgressing') ?? '';
  return {
    steps,
    current,
    unmatched: byStep.get(-1) ?? [],
    holders: current?.entries.filter((entry) => rank(entry) < 2) ?? [],
    soak: annotations['headway/soak'],
    soakEndsAt: Date.parse(/must stay Healthy until (\S+Z)/.exec(progress)?.[1] ?? '') || undefined,
    awaitsApproval:
      set.status?.conditions?.some(
        ({ status, message }) => status === 'True' && message.includes('waits for approval;'),
      ) ?? false,
    error: raised(set, 'ErrorOccurred'),
  };
}

const UNITS: Partial<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Of a duration such as `1h30m`. */
export const milliseconds = (text: string) =>
  [...text.matchAll(/([\d.]+)(ms|[smhd])/g)].reduce(
    (sum, [, count, unit = '']) => sum + Number(count) * (UNITS[unit] ?? 0),
    0,
  );
