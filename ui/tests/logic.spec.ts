/** The corners of the pure functions behind the pages, which need no browser. */

import { expect, test } from '@playwright/test';
import { diffLines, withGaps } from '../src/application/object/hunks';
import { fromYaml, mergePatch, toYaml } from '../src/application/object/manifest';
import { plural } from '../src/application/state';
import { hooksIn } from '../src/application/sync/stages';
import { layOut, within } from '../src/application/tree/layout';
import { buildForest } from '../src/application/tree/model';
import { visibleRows } from '../src/application/tree/rows';

const NO_FILTER = { text: '', onlyConcerns: false };
const widget = (name: string | number) => ({ kind: 'Widget', name: `w${name}` });

test('owners in a cycle or in an endless chain each show once', () => {
  const chain = Array.from({ length: 20_000 }, (_, index) => ({
    ...widget(index),
    parentRefs: [widget(index - 1), widget(19_999)],
  }));
  const rows = visibleRows(buildForest([], { nodes: chain }).roots, NO_FILTER, new Set());
  expect(new Set(rows.map(({ item }) => item.key)).size).toBe(20_000);
  expect(rows).toHaveLength(20_000);
});

test('a window onto a large tree holds few cards, and the trunk that passes it', () => {
  const { roots } = buildForest(
    Array.from({ length: 1000 }, (_, index) => widget(index)),
    undefined,
  );
  const { cards, edges } = within(layOut(visibleRows(roots, NO_FILTER, new Set())).cards, 30_000, 31_000);
  expect(cards.length).toBeLessThan(20);
  expect(edges).toHaveLength(cards.length + 1);
});

test('an edit of YAML patches only what was changed', () => {
  const data = {
    on: 'on',
    y: 'n',
    mode: '0755',
    time: '2030-01-01T00:00:00Z',
    port: '80:80',
    text: ' a\nb\n\n',
    empty: '',
  };
  const object = { data, list: [1, null, 1.5], gone: true };
  expect(fromYaml(toYaml(object))).toEqual(object);
  const edited = fromYaml(toYaml(object).replace('"0755"', '2031-01-01').replace('gone: true', ''));
  expect(mergePatch(object, edited)).toEqual({ data: { mode: '2031-01-01' }, gone: null });
});

test('a diff keeps three lines around a change, and gives up searching in a huge one', () => {
  const lines = (count: number, word: string) =>
    Array.from({ length: count }, (_, index) => `${word} ${index}\n`).join('');
  const shown = withGaps(diffLines(lines(20, 'a'), lines(20, 'a').replace('a 10', 'b')));
  expect(shown.map((line) => (line.kind === 'gap' ? line.count : line.kind[0])).join('')).toBe('7sssrasss6');
  expect(diffLines(lines(5000, 'a'), lines(5000, 'b'))).toHaveLength(10_000);
});

test("Helm's hooks have their phase and wave", () => {
  const annotations = { 'helm.sh/hook': 'pre-install, pre-upgrade,test', 'helm.sh/hook-weight': '-5' };
  const job = JSON.stringify({
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { generateName: 'migrate-', annotations },
  });
  expect(hooksIn([job])).toMatchObject([{ group: 'batch', name: 'migrate-', phases: ['PreSync'], wave: -5 }]);
});

test('kinds are counted in English', () => {
  const kinds = ['Pod', 'Endpoints', 'Ingress', 'NetworkPolicy', 'Gateway'];
  expect(kinds.map((kind) => plural(2, kind)).join()).toBe(
    '2 Pods,2 Endpoints,2 Ingresses,2 NetworkPolicies,2 Gateways',
  );
});
