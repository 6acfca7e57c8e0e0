import { useEffect, useState } from 'react';
import { readStream } from '../../api/stream';

export interface LogLine {
  id: number;
  text: string;
  time: string;
  pod: string;
}

interface Entry {
  content?: string;
  timeStampStr?: string;
  podName?: string;
  last?: boolean;
}

interface Log {
  lines: LogLine[];
  state: 'opening' | 'open' | 'ended';
  error?: unknown;
}

export const MOST_LINES = 5000;
const LONGEST_LINE = 4000;
const BETWEEN_RENDERS_MS = 100;
// eslint-disable-next-line no-control-regex -- These are a terminal's colours.
const COLOURS = /\u001b\[[0-9;]{0,40}[A-Za-z]/g;

function clean(content: string): string {
  const text = content.slice(0, LONGEST_LINE).replace(COLOURS, '');
  // A slice would keep the whole line alive.
  return content.length > LONGEST_LINE ? structuredClone(`${text}…`) : text;
}

/** The end of a log. However fast a Pod writes, memory is bounded and the page renders ten times a second. */
export function useLog(url: string): Log {
  const [log, setLog] = useState<Log>({ lines: [], state: 'opening' });
  useEffect(() => {
    const mounted = new AbortController();
    let latest: Log = { lines: [], state: 'opening' };
    let [count, timer] = [0, 0];
    const update = (changes: Partial<Log>) => {
      if (mounted.signal.aborted) return;
      latest = { ...latest, ...changes };
      timer ||= window.setTimeout(() => {
        timer = 0;
        setLog(latest);
      }, BETWEEN_RENDERS_MS);
    };
    readStream<Entry>(url, mounted.signal, {
      onOpen: () => update({ state: 'open' }),
      onItems: (entries) => {
        const lines = entries
          .filter(({ last }) => !last)
          .map((entry) => ({
            id: count++,
            text: clean(entry.content ?? ''),
            time: entry.timeStampStr ?? '',
            pod: entry.podName ?? '',
          }));
        update({ lines: latest.lines.concat(lines).slice(-MOST_LINES) });
      },
    }).then(
      () => update({ state: 'ended' }),
      (error: unknown) => update({ state: 'ended', error }),
    );
    return () => {
      mounted.abort();
      clearTimeout(timer);
    };
  }, [url]);
  return log;
}
