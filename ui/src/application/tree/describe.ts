import { healthLook, type Tone } from '../../components/Status';
import { infoOf, isPod } from '../objects';
import type { Item } from './model';

/** The few words that say most about an object. */
export function remarkOn({ node, declared, isOrphan, children }: Item): string | undefined {
  if (isOrphan) return 'orphan';
  if (declared?.requiresPruning) return 'no longer declared';
  if (declared?.hook) return 'hook';
  if (isPod(node) && node.info) {
    const [reason, restarts] = [infoOf(node, 'Status Reason'), infoOf(node, 'Restart Count')];
    return [reason, reason === 'Running' && infoOf(node, 'Containers'), restarts && `${restarts} restarts`]
      .filter(Boolean)
      .join(' ');
  }
  if (node.health?.status && node.health.status !== 'Healthy') return node.health.status;
  if (declared?.syncWave) return `wave ${declared.syncWave}`;
  const revision = infoOf(node, 'Revision')?.replace('Rev:', 'revision ');
  return revision && node.kind === 'ReplicaSet' && children.length === 0 ? `${revision}, no Pods` : revision;
}

/** None for an object that is well, so that the others stand out. */
export function toneOf({ node, declared }: Item): Tone | undefined {
  const status = node.health?.status;
  if (status && status !== 'Healthy') return healthLook(status).tone;
  return declared?.status === 'OutOfSync' ? 'warn' : undefined;
}
