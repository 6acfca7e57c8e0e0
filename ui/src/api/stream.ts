/** The API's streams: one `{"result": ...}` to a line. */

import { useEffect, useEffectEvent, useState } from 'react';
import { failure, send, urlOf, type Params } from './client';
import { keepLive } from './live';

/** An idle stream sends a space every 15 s, so a longer silence is a dead connection. */
const SILENCE_MS = 45_000;

interface Frame<T> {
  result?: T;
  error?: { grpc_code: number; message: string };
}

export interface Reader<T> {
  /** Gets the items that arrived together. */
  onItems: (items: T[]) => void;
  /** Called for each connection, before its first items. */
  onOpen?: () => void;
}

/** Reads a stream once, to its end. `url` comes from `urlOf`. */
export async function readStream<T>(url: string, signal: AbortSignal, { onItems, onOpen }: Reader<T>): Promise<void> {
  const silence = new AbortController();
  const watch = () => setTimeout(() => silence.abort(new Error('The stream has gone silent.')), SILENCE_MS);
  let watchdog = watch();
  try {
    const { body } = await send(url, { signal: AbortSignal.any([signal, silence.signal]), cache: 'no-store' });
    if (!body) return;
    onOpen?.();
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = '';
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      signal.throwIfAborted();
      clearTimeout(watchdog);
      watchdog = watch();
      const lines = (rest + chunk.value).split('\n');
      rest = lines.pop() ?? '';
      const frames = lines.filter((line) => line.trim()).map((line) => JSON.parse(line) as Frame<T>);
      const items = frames.flatMap(({ result }) => (result === undefined ? [] : [result]));
      if (items.length > 0) onItems(items);
      const error = frames.at(-1)?.error;
      if (error) throw failure(error.grpc_code, error.message);
    }
  } finally {
    clearTimeout(watchdog);
    silence.abort();
  }
}

/** Follows a stream while mounted, and reconnects. Returns the refusal that ended it, if one has. */
export function useStream<T>(path: string | undefined, params: Params, reader: Reader<T>): Error | undefined {
  const url = path && urlOf(path, params);
  const [ended, setEnded] = useState<{ url: string; error: Error }>();
  const onItems = useEffectEvent(reader.onItems);
  const onOpen = useEffectEvent(() => {
    setEnded(undefined);
    reader.onOpen?.();
  });
  useEffect(() => {
    if (!url) return;
    const mounted = new AbortController();
    keepLive(mounted.signal, (signal, opened) =>
      readStream<T>(url, signal, {
        onItems: (items) => onItems(items),
        onOpen: () => {
          opened();
          onOpen();
        },
      }),
    ).catch((error: unknown) => setEnded({ url, error: error as Error }));
    return () => mounted.abort();
  }, [url]);
  return ended && ended.url === url ? ended.error : undefined;
}
