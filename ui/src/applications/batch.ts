import { useEffect, useRef, useState } from 'react';

/** Leaves the browser connections for the rest of the page. */
const AT_ONCE = 3;

/** Starts no more work once `signal` is aborted. */
export async function forEach<T>(items: readonly T[], signal: AbortSignal, work: (item: T) => Promise<void>) {
  const queue = items.values();
  const worker = async () => {
    for (const item of queue) if (!signal.aborted) await work(item);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
}

export type Outcome = { isDone: true } | { isDone: false; error: unknown };

/** One request for each of several keys. Those that have not begun are dropped when the component goes. */
export function useBatch() {
  const [outcomes, setOutcomes] = useState<ReadonlyMap<string, Outcome>>();
  const [isRunning, setRunning] = useState(false);
  const running = useRef<AbortController>(null);
  useEffect(() => () => running.current?.abort(), []);

  /** Resolves to whether all have succeeded. */
  async function run(jobs: [key: string, request: () => Promise<unknown>][]): Promise<boolean> {
    const { signal } = (running.current = new AbortController());
    const all = new Map<string, Outcome>();
    setRunning(true);
    setOutcomes(new Map());
    await forEach(jobs, signal, async ([key, request]) => {
      const outcome = await request().then(
        (): Outcome => ({ isDone: true }),
        (error: unknown): Outcome => ({ isDone: false, error }),
      );
      setOutcomes(new Map(all.set(key, outcome)));
    });
    setRunning(false);
    return !signal.aborted && [...all.values()].every(({ isDone }) => isDone);
  }
  return { outcomes, isRunning, run };
}
