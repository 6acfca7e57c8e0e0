/** A sync by phase and wave: what it has done, and while it runs, what it has yet to do. */

import type { OperationState, ResourceKey, ResourceResult, ResourceStatus } from '../../api/application';
import { keyOf } from '../objects';

export interface Hook extends ResourceKey {
  /** Set where each run gets a name of its own, which begins with `name`. */
  isGenerated: boolean;
  phases: string[];
  wave: number;
}

export interface Task {
  object: ResourceKey;
  isHook: boolean;
  /** None until its turn has come. */
  result?: ResourceResult;
}

export interface Stage {
  phase: string;
  /** None for prunes, which take their waves backwards, and for objects that are gone. */
  wave?: number;
  isPrune: boolean;
  tasks: Task[];
}

interface Manifest {
  apiVersion?: string;
  kind?: string;
  metadata?: {
    name?: string;
    generateName?: string;
    namespace?: string;
    annotations?: Record<string, string | undefined>;
  };
}

const PHASES = ['PreSync', 'Sync', 'PostSync', 'SyncFail'];
const HELM_PHASES = new Map([
  ['pre-install', 'PreSync'],
  ['pre-upgrade', 'PreSync'],
  ['post-install', 'PostSync'],
  ['post-upgrade', 'PostSync'],
]);

/** `manifests` are JSON, as the route `manifests` gives them. */
export function hooksIn(manifests: readonly string[]): Hook[] {
  return manifests
    .filter((text) => text.includes('/hook"'))
    .flatMap((text) => {
      const {
        apiVersion = '',
        kind = '',
        metadata: { name, generateName = '', namespace, annotations = {} } = {},
      } = JSON.parse(text) as Manifest;
      const words = (key: string) => annotations[key]?.split(',').map((word) => word.trim());
      const named =
        words('argocd.argoproj.io/hook') ?? words('helm.sh/hook')?.map((word) => HELM_PHASES.get(word)) ?? [];
      const phases = PHASES.filter((phase) => named.includes(phase));
      const wave = Number(annotations['argocd.argoproj.io/sync-wave'] ?? annotations['helm.sh/hook-weight']) || 0;
      const group = apiVersion.split('/').slice(0, -1).join();
      return phases.length > 0
        ? [{ group, kind, namespace, name: name || generateName, isGenerated: !name, phases, wave }]
        : [];
    });
}

const isRunOf = (hook: Hook, result: ResourceResult) =>
  hook.kind === result.kind && (hook.isGenerated ? result.name.startsWith(hook.name) : result.name === hook.name);

export function stagesOf(state: OperationState, resources: readonly ResourceStatus[], hooks: readonly Hook[]): Stage[] {
  const stages = new Map<string, Stage>();
  const add = (place: Omit<Stage, 'tasks'>, task: Task) => {
    const key = [place.phase, place.wave, place.isPrune].join();
    const stage = stages.get(key) ?? { ...place, tasks: [] };
    stages.set(key, stage);
    stage.tasks.push(task);
  };
  const results = state.syncResult?.resources ?? [];
  const waves = new Map(resources.map((entry) => [keyOf(entry), entry.syncWave ?? 0]));
  for (const result of results) {
    const [isHook, isPrune] = [!!result.hookType, !!result.status?.startsWith('Prune')];
    const hook = isHook ? hooks.find((it) => isRunOf(it, result)) : undefined;
    const wave = isPrune ? undefined : (hook?.wave ?? waves.get(keyOf(result)));
    add({ phase: result.syncPhase ?? 'Sync', wave, isPrune }, { object: result, isHook, result });
  }
  if (state.phase === 'Running') {
    const sync = state.operation?.sync;
    const [done, chosen] = [new Set(results.map(keyOf)), new Set(sync?.resources?.map(keyOf))];
    for (const object of resources) {
      if (object.hook || done.has(keyOf(object)) || (chosen.size > 0 && !chosen.has(keyOf(object)))) continue;
      const isPrune = !!object.requiresPruning;
      if (!isPrune || sync?.prune)
        add({ phase: 'Sync', wave: isPrune ? undefined : (object.syncWave ?? 0), isPrune }, { object, isHook: false });
    }
    for (const hook of chosen.size > 0 || sync?.syncStrategy?.apply ? [] : hooks) {
      const isDue = (phase: string) =>
        phase !== 'SyncFail' && !results.some((result) => result.hookType === phase && isRunOf(hook, result));
      for (const phase of hook.phases.filter(isDue))
        add({ phase, wave: hook.wave, isPrune: false }, { object: hook, isHook: true });
    }
  }
  // What has no wave any more, such as the namespace that the sync created, came first.
  const order = ({ wave, isPrune }: Stage) => wave ?? (isPrune ? 2 ** 32 : -(2 ** 32));
  return [...stages.values()].sort((a, b) => PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase) || order(a) - order(b));
}
