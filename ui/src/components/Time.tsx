import { useEffect, useState } from 'react';

const UNITS = [
  ['y', 365 * 86_400],
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

/** Such as `2m 5s`, in at most `parts` units. */
export function duration(milliseconds: number, parts = 2): string {
  let rest = Math.max(0, Math.floor(milliseconds / 1000));
  const first = UNITS.findIndex(([, size]) => size <= Math.max(rest, 1));
  const words = UNITS.slice(first, first + parts).map(([unit, size]) => {
    const count = Math.floor(rest / size);
    rest -= count * size;
    return count > 0 ? `${count}${unit}` : '';
  });
  return words.join(' ').trim() || '0s';
}

/** The time, renewed at this interval. */
export function useNow(intervalMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), intervalMs);
    return () => clearInterval(timer);
  }, [intervalMs]);
  return now;
}

const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' });

/** Such as `5m ago` or `in 3d`, with the exact time as its tooltip. */
export function RelativeTime({ time }: { time: string | number | undefined }) {
  const now = useNow(10_000);
  const date = new Date(time ?? NaN);
  const age = now - date.getTime();
  if (Number.isNaN(age)) return null;
  return (
    <time dateTime={date.toISOString()} title={EXACT.format(date)}>
      {Math.abs(age) < 60_000 ? 'just now' : age > 0 ? `${duration(age, 1)} ago` : `in ${duration(-age, 1)}`}
    </time>
  );
}
