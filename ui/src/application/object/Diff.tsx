import { ChevronsUpDown } from 'lucide-react';
import { memo, useMemo, useState } from 'react';
import type { ManagedObject } from '../objects';
import { ObjectName } from '../parts';
import { plural } from '../state';
import { YamlLine } from './Code';
import { diffLines, withGaps } from './hunks';
import { readState, toYaml } from './manifest';

const LINES_AT_FIRST = 400;
const LOOKS = {
  same: { Tag: 'span', sign: '', tone: undefined },
  added: { Tag: 'ins', sign: '+', tone: 'good' },
  removed: { Tag: 'del', sign: '−', tone: 'bad' },
} as const;

/** What a sync would make of one object. */
export const Diff = memo(function Diff({ object, onOpen }: { object: ManagedObject; onOpen?: () => void }) {
  const { normalizedLiveState: before, predictedLiveState: after } = object;
  const [isWhole, setWhole] = useState(false);
  const lines = useMemo(() => {
    const [old, now] = [before, after].map((state) => toYaml(readState(state)));
    return diffLines(old ?? '', now ?? '');
  }, [before, after]);
  const all = isWhole ? lines : withGaps(lines);
  const shown =
    isWhole || all.length <= LINES_AT_FIRST
      ? all
      : [...all.slice(0, LINES_AT_FIRST), { kind: 'gap', count: 0 } as const];
  const count = (kind: string) => lines.filter((line) => line.kind === kind).length;
  const name = <ObjectName object={object} />;
  return (
    <section className="diff card" aria-label={`Diff of ${object.kind} ${object.name}`}>
      <div className="diff-head">
        {onOpen ? (
          <button type="button" onClick={onOpen}>
            {name}
          </button>
        ) : (
          name
        )}
        {before === 'null' && (
          <span className="chip" data-tone="good">
            new
          </span>
        )}
        {after === 'null' && (
          <span className="chip" data-tone="bad">
            no longer declared
          </span>
        )}
        <span className="spacer" />
        <span className="diff-count" data-tone="good">
          +{count('added')}
        </span>
        <span className="diff-count" data-tone="bad">
          −{count('removed')}&nbsp;
        </span>
      </div>
      <div className="diff-lines">
        {shown.map((line, index) => {
          if (line.kind === 'gap') {
            return (
              <button key={index} type="button" className="diff-gap" onClick={() => setWhole(true)}>
                <ChevronsUpDown />
                {line.count ? plural(line.count, 'unchanged line') : 'Show the rest'}
              </button>
            );
          }
          const { Tag, sign, tone } = LOOKS[line.kind];
          return (
            <div key={index} className="diff-line" data-tone={tone}>
              <span aria-hidden>{line.before}</span>
              <span aria-hidden>{line.after}</span>
              <span>{sign}</span>
              <Tag>
                <YamlLine text={line.text} />
              </Tag>
            </div>
          );
        })}
      </div>
    </section>
  );
});
