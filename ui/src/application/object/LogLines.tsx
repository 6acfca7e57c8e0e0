import { useVirtualizer } from '@tanstack/react-virtual';
import { ScrollText } from 'lucide-react';
import { useEffect, useEffectEvent, useLayoutEffect, useMemo, useRef } from 'react';
import { ApiError, messageOf } from '../../api/client';
import { connection } from '../../api/live';
import { useStore } from '../../api/store';
import { Button } from '../../components/Button';
import { Empty, Loading } from '../../components/States';
import { plural } from '../state';
import { MOST_LINES, useLog } from './useLog';

interface Props {
  url: string;
  /** Keeps the lines that have this text, or after a `!` the others. */
  filter: string;
  /** Whether the lines come from several Pods. */
  isMixed: boolean;
  follows: boolean;
  onReload: () => void;
}

const RESUME_MS = 5000;
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const clock = (time: string) => (Number.isNaN(Date.parse(time)) ? '' : CLOCK.format(new Date(time)));

export function LogLines({ url, filter, isMixed, follows, onReload }: Props) {
  const { lines: all, state, error } = useLog(url);
  // While Headway is away, the lines that have come are worth more than another attempt.
  const isConnected = useStore(connection).lost === 0;
  const resumes = follows && !!error && (!(error instanceof ApiError) || error.isTransient) && isConnected;
  const reload = useEffectEvent(onReload);
  useEffect(() => {
    if (!resumes) return;
    const timer = setTimeout(() => reload(), RESUME_MS);
    return () => clearTimeout(timer);
  }, [resumes]);
  const lines = useMemo(() => {
    const [isInverse, wanted] = [filter.startsWith('!'), filter.replace(/^!/, '').toLowerCase()];
    const kept = wanted ? all.filter(({ text }) => text.toLowerCase().includes(wanted) !== isInverse) : all;
    // Each Pod's backlog arrives whole, one after the other.
    return isMixed ? kept.map((line) => ({ ...line, at: Date.parse(line.time) })).sort((a, b) => a.at - b.at) : kept;
  }, [all, filter, isMixed]);
  const ref = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  const lastTop = useRef(0);
  const list = useVirtualizer({
    count: lines.length,
    getScrollElement: () => ref.current,
    getItemKey: (index) => lines[index]?.id ?? index,
    estimateSize: () => 20,
    overscan: 20,
    paddingStart: 8,
    paddingEnd: 8,
  });
  const height = list.getTotalSize();
  useLayoutEffect(() => {
    if (isAtEnd.current) ref.current?.scrollTo({ top: height });
  }, [height, lines]);
  const progress = error
    ? `Interrupted: ${messageOf(error)}`
    : state === 'ended'
      ? 'End of the log'
      : follows
        ? 'Following'
        : 'Reading';
  return (
    <>
      <div
        ref={ref}
        className="log"
        role="log"
        aria-live="off"
        aria-label="Log"
        tabIndex={0}
        onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
          // Only scrolling up lets go of the end. A log that has grown meanwhile does not.
          isAtEnd.current =
            scrollHeight - scrollTop - clientHeight < 30 || (isAtEnd.current && scrollTop >= lastTop.current);
          lastTop.current = scrollTop;
        }}
      >
        {state === 'opening' && <Loading />}
        {state !== 'opening' && lines.length === 0 && (
          <Empty icon={ScrollText} title={all.length > 0 ? 'No line matches' : 'No lines yet'} />
        )}
        <div style={{ height }}>
          {list.getVirtualItems().map(({ index, key, start }) => {
            const line = lines[index];
            return (
              line && (
                <div key={key} ref={list.measureElement} data-index={index} className="log-line" style={{ top: start }}>
                  <time title={line.time}>{clock(line.time)}</time>
                  {isMixed && (
                    <span className="log-pod" title={line.pod}>
                      {line.pod.split('-').at(-1)}
                    </span>
                  )}
                  <span>{line.text}</span>
                </div>
              )
            );
          })}
        </div>
      </div>
      <div className="log-foot">
        <span className="spacer truncate" title={progress}>
          {progress}
        </span>
        {state === 'ended' && (
          <Button variant="quiet" size="small" onClick={onReload}>
            Read again
          </Button>
        )}
        <span>
          {lines !== all && filter && `${lines.length} of `}
          {all.length >= MOST_LINES && 'the last '}
          {plural(all.length, 'line')}
        </span>
      </div>
    </>
  );
}
