/** Keeps streams open, and knows whether any is down. */

import { ApiError } from './client';
import { Store } from './store';

const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 10_000;
/** Over HTTP/1.1 a browser has six connections for all its tabs, so a hidden tab gives its own back. */
const HIDDEN_PATIENCE_MS = 5000;

export const connection = new Store({ open: 0, lost: 0 });

const wakeUps = new EventTarget();
export const reconnectNow = () => void wakeUps.dispatchEvent(new Event('wake'));
window.addEventListener('online', reconnectNow);

let whileVisible = new AbortController();
let hiddenTimer = 0;
document.addEventListener('visibilitychange', () => {
  clearTimeout(hiddenTimer);
  if (document.hidden) {
    hiddenTimer = window.setTimeout(() => whileVisible.abort(), HIDDEN_PATIENCE_MS);
  } else if (whileVisible.signal.aborted) {
    whileVisible = new AbortController();
    reconnectNow();
  }
});

function pause(signal: AbortSignal, delay?: number): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      wakeUps.removeEventListener('wake', end);
      signal.removeEventListener('abort', end);
      resolve();
    };
    const timer = delay === undefined ? undefined : setTimeout(end, delay);
    wakeUps.addEventListener('wake', end);
    signal.addEventListener('abort', end);
    if (signal.aborted) end();
  });
}

/**
 * Runs `attempt` again whenever it ends, until `signal` is aborted. The attempt calls `opened` once it is connected.
 * Rejects with a refusal that trying again would not change.
 */
export async function keepLive(
  signal: AbortSignal,
  attempt: (signal: AbortSignal, opened: () => void) => Promise<void>,
): Promise<void> {
  let state: 'open' | 'lost' | undefined;
  const enter = (next: typeof state) => {
    const counts = { ...connection.get() };
    if (state) counts[state] -= 1;
    if (next) counts[next] += 1;
    state = next;
    connection.set(counts);
  };
  const isOver = () => signal.aborted;
  let delay = FIRST_DELAY_MS;
  try {
    while (!isOver()) {
      const [visible, began] = [whileVisible.signal, Date.now()];
      try {
        await attempt(AbortSignal.any([signal, visible]), () => enter('open'));
      } catch (error) {
        if (error instanceof ApiError && !error.isTransient && !isOver()) throw error;
      }
      if (isOver()) return;
      if (Date.now() - began > LONGEST_DELAY_MS) delay = FIRST_DELAY_MS;
      enter(visible.aborted ? undefined : 'lost');
      await pause(signal, whileVisible.signal.aborted ? undefined : delay * (0.5 + Math.random()));
      delay = Math.min(delay * 2, LONGEST_DELAY_MS);
    }
  } finally {
    enter(undefined);
  }
}
