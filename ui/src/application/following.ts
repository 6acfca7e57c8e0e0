import { useEffect, useEffectEvent, useState } from 'react';
import type { Params } from '../api/client';
import { useGet } from '../api/query';

const PAUSE_MS = 200;

/** A read that is repeated after `version` has changed. However often it changes, one request is under way at most. */
export function useFollowing<T>(
  path: string,
  params: Params,
  version: unknown,
  options?: Parameters<typeof useGet<T>>[2],
) {
  const query = useGet<T>(path, params, options);
  const [asked, setAsked] = useState(version);
  const isBehind = asked !== version;
  const isDue = isBehind && !query.isFetching && options?.enabled !== false;
  const renew = useEffectEvent(() => {
    setAsked(version);
    void query.refetch();
  });
  useEffect(() => {
    if (!isDue) return;
    const timer = setTimeout(() => renew(), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [isDue, asked]);
  return query;
}

/** The text, once it has stayed the same for a moment. */
export function useSettled(text: string, delayMs = 400): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), delayMs);
    return () => clearTimeout(timer);
  }, [text, delayMs]);
  return settled;
}
