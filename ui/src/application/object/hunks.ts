/** A diff of two objects, as lines of YAML. */

import { diffArrays } from 'diff';

export interface DiffLine {
  kind: 'same' | 'added' | 'removed';
  text: string;
  before?: number;
  after?: number;
}

/** A run of unchanged lines that is left out. */
export interface Gap {
  kind: 'gap';
  count: number;
}

const CONTEXT = 3;
/** Beyond this many changed lines, finding the shortest diff would freeze the page. */
const MAX_EDITS = 2000;

function split(text: string): string[] {
  return text === '' ? [] : text.replace(/\n$/, '').split('\n');
}

export function diffLines(beforeText: string, afterText: string): DiffLine[] {
  const [old, now] = [split(beforeText), split(afterText)];
  const changes = diffArrays(old, now, { maxEditLength: MAX_EDITS }) ?? [
    { added: false, removed: true, value: old },
    { added: true, removed: false, value: now },
  ];
  let [before, after] = [0, 0];
  return changes.flatMap(({ added, removed, value }) =>
    value.map((text): DiffLine => {
      if (added) return { kind: 'added', text, after: ++after };
      if (removed) return { kind: 'removed', text, before: ++before };
      return { kind: 'same', text, before: ++before, after: ++after };
    }),
  );
}

/** Keeps the changes and a few lines around each. */
export function withGaps(lines: DiffLine[]): (DiffLine | Gap)[] {
  const shown: (DiffLine | Gap)[] = [];
  lines.forEach((line, index) => {
    const last = shown.at(-1);
    const near = lines.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1);
    if (near.some(({ kind }) => kind !== 'same')) shown.push(line);
    else if (last?.kind === 'gap') last.count += 1;
    else shown.push({ kind: 'gap', count: 1 });
  });
  return shown;
}
