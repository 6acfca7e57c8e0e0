/** What an Application's spec and status amount to. */

import type { Application, Initiator, Spec } from '../api/application';

export const DELETION_APPROVED = 'argocd.argoproj.io/deletion-approved';

export function automationOf({ syncPolicy }: Spec) {
  return syncPolicy?.automated?.enabled === false ? undefined : syncPolicy?.automated;
}

export const isInRollout = (app: Application) => app.metadata.annotations?.['headway/automated'] === 'rollout';

export const setOf = (app: Application) =>
  app.metadata.ownerReferences?.find(({ kind }) => kind === 'ApplicationSet')?.name;

export function isUnderWay(app: Application): boolean {
  const phase = app.status?.operationState?.phase;
  return phase === 'Running' || phase === 'Terminating' || phase === 'Pending';
}

/** A sync runs, or has been asked for. */
export const isSyncing = (app: Application) => !!app.operation || isUnderWay(app);

export function awaitsConfirmation(app: Application): boolean {
  const messages = (app.status?.conditions ?? []).map(({ message }) => message);
  if (isUnderWay(app)) messages.push(app.status?.operationState?.message ?? '');
  return messages.some((message) => message.includes(DELETION_APPROVED));
}

/** Under a CRD without `automated.enabled`, the rollout has moved the policy to an annotation. */
function policyOfRollout({ metadata, spec }: Application): ReturnType<typeof automationOf> {
  const moved = metadata.annotations?.['headway/automated-policy'] ?? '';
  const asks = (field: string) => moved.includes(`"${field}":true`);
  return spec.syncPolicy?.automated ?? { prune: asks('prune'), selfHeal: asks('selfHeal') };
}

export function describePolicy(app: Application): string {
  const policy = isInRollout(app) ? policyOfRollout(app) : automationOf(app.spec);
  const who = isInRollout(app) ? 'By its rollout' : policy ? 'Automated' : 'By hand';
  return [who, policy?.prune && 'prunes', policy?.selfHeal && 'heals drift'].filter(Boolean).join(', ');
}

export function describeInitiator(initiator: Initiator | undefined): string {
  if (!initiator?.automated) return initiator?.username ? `by ${initiator.username}` : '';
  return initiator.username === 'applicationset-controller' ? 'by the rollout' : 'automatically';
}

export const plural = (count: number, noun: string) =>
  `${count.toLocaleString('en')} ${
    count === 1
      ? noun
      : noun
          .replace(/([^aeiou])y$/, '$1ie')
          .replace(/ss$/, 'sse')
          .replace(/s?$/, 's')
  }`;
