/** How quickly the page of an Application answers, with 50 resources and with 1,000. It prints, and judges nothing. */

import type { Page } from '@playwright/test';
import { expectStatus, pageOf } from './application';
import { expect, test } from './fixtures';
import { AUTOMATED, configMap, deployment } from './manifests';

const ROUNDS = 7;
/** A Deployment, its ReplicaSet, two Pods and six ConfigMaps. */
const PER_SERVICE = 10;

const median = (times: number[]) => Math.round(times.toSorted((a, b) => a - b)[Math.floor(times.length / 2)] ?? NaN);

/** From the key or click that `act` sends until the first frame in which `selector` matches has been painted. */
async function latency(page: Page, selector: string, act: () => Promise<void>): Promise<number> {
  const watch = await page.evaluateHandle((selector) => {
    const elapsed = new Promise<number>((resolve) => {
      const once = new AbortController();
      const began = ({ timeStamp }: Event) => {
        once.abort();
        const look = () => {
          if (document.querySelector(selector)) setTimeout(() => resolve(performance.now() - timeStamp));
          else requestAnimationFrame(look);
        };
        requestAnimationFrame(look);
      };
      for (const type of ['keydown', 'input', 'click'])
        addEventListener(type, began, { capture: true, signal: once.signal });
    });
    return { elapsed };
  }, selector);
  await act();
  return watch.evaluate(({ elapsed }) => elapsed);
}

/** The time between frames while the tree scrolls up and down at 100 pixels a frame. */
function frames(page: Page): Promise<number[]> {
  return page.getByRole('tree').evaluate(async (tree) => {
    const times: number[] = [];
    for (let frame = 0, step = 100, last = performance.now(); frame < 200; frame++) {
      const before = tree.scrollTop;
      tree.scrollTop += step;
      if (tree.scrollTop === before) step = -step;
      await new Promise(requestAnimationFrame);
      times.push(performance.now() - last);
      last = performance.now();
    }
    return times.sort((a, b) => a - b);
  });
}

async function measure(page: Page, url: string, size: number) {
  const times: Record<string, number[]> = {};
  const note = (name: string, time: number) => (times[name] ??= []).push(time);
  const has = (name: string) => `[role=treeitem]:has([title="${name}"])`;
  const last = `service-${size / PER_SERVICE}`;
  for (let round = 0; round < ROUNDS; round++) {
    await page.goto(url);
    note(
      'Load, until Pods show',
      (await (
        await page.waitForFunction(() => document.querySelector('[aria-level="3"]') && performance.now())
      ).jsonValue()) ?? NaN,
    );
    await page.getByRole('tree').focus();
    note(
      'Go to the end by key',
      await latency(page, `${has(`${last}-6`)}[data-active]`, () => page.keyboard.press('End')),
    );
    note('Open a resource', await latency(page, 'aside', () => page.keyboard.press('Enter')));
    note('Close it', await latency(page, 'main:not(:has(aside))', () => page.keyboard.press('Escape')));
    note(
      'Zoom out to 30%',
      await latency(page, '[style*="scale: 0."]', () =>
        page.getByRole('button', { name: 'Fit to the window' }).click(),
      ),
    );
    await page.getByTitle('Back to 100%').click();
    if (round === 0) {
      const between = await frames(page);
      note('A frame while scrolling', median(between));
      note('The same, 95th percentile', between[Math.floor(between.length * 0.95)] ?? NaN);
    }
    note(
      'Filter',
      await latency(page, '[role=tree] [aria-setsize="1"][aria-level="1"]', () =>
        page.getByLabel('Filter the resources').fill(`${last}-6`),
      ),
    );
  }
  return Object.fromEntries(Object.entries(times).map(([name, all]) => [name, median(all)]));
}

test('a tree of 1,000 resources stays responsive', async ({ page, lab }) => {
  const table: Record<string, Record<string, number>> = {};
  for (const size of [50, 1000]) {
    const [short, namespace] = [`of-${size}`, lab.name(`of-${size}`)];
    const names = Array.from({ length: size / PER_SERVICE }, (_, index) => `service-${index + 1}`);
    const objects = names.flatMap((name) => [
      deployment(name, 'web:1', 2),
      ...[1, 2, 3, 4, 5, 6].map((it) => configMap(`${name}-${it}`, '1')),
    ]);
    await lab.commit({
      [`${short}/all.yaml`]: objects.map((it) => ({ ...it, metadata: { ...it.metadata, namespace } })),
    });
    await lab.apply(
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
      lab.application(short, AUTOMATED),
    );
    await page.goto(pageOf(lab, short));
    await expect(page.getByRole('tab', { name: 'Resources' })).toContainText(size.toLocaleString('en'), {
      timeout: 300_000,
    });
    await expectStatus(page, 'Healthy', 'Synced');
    for (const [name, time] of Object.entries(await measure(page, pageOf(lab, short), size)))
      (table[name] ??= {})[`${size} resources, ms`] = time;
    await lab.delete('Application', lab.name(short), lab.home);
  }
  console.table(table);
});
