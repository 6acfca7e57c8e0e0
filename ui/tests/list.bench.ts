/** How soon the list is usable, with 100 and with 10,000 Applications. It prints figures and judges no time. */

import type { BrowserContext, Page } from '@playwright/test';
import { expect, test } from './fixtures';
import type { Lab, Manifest } from './lab';
import { AUTOMATED, configMap } from './manifests';
import { kubectl } from './programs';

const ROUNDS = 9;
/** Within the burst that kubectl allows itself. */
const AT_ONCE = 100;

interface Status {
  sync?: { status: string };
  health?: { status: string };
}

const nameOf = (number: number) => `app-${String(number).padStart(5, '0')}`;

/** Frozen, so that they deploy nothing. One in 50 is Degraded, and one in 7 out of sync. */
async function addCopies(lab: Lab, status: Status, from: number, to: number) {
  const copy = (number: number): Manifest => ({
    ...lab.application(
      nameOf(number),
      {
        project: `project-${number % 20}`,
        destination: { name: `cluster-${number % 40}`, namespace: `team-${number % 200}` },
      },
      { labels: { team: `team-${number % 200}` }, annotations: { 'argocd.argoproj.io/skip-reconcile': 'true' } },
    ),
    status: {
      ...status,
      sync: { ...status.sync, status: number % 7 === 2 ? 'OutOfSync' : 'Synced' },
      health: { status: number % 50 === 1 ? 'Degraded' : 'Healthy' },
    },
  });
  const batches = Array.from(
    { length: Math.ceil((to - from) / AT_ONCE) },
    (_, index) => from + index * AT_ONCE,
  ).values();
  const create = async () => {
    for (const first of batches) {
      const items = Array.from({ length: Math.min(AT_ONCE, to - first) }, (_, index) => copy(first + index));
      await kubectl(
        ['create', '--validate=false', '--filename=-'],
        JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
      );
    }
  };
  await Promise.all([create(), create(), create()]);
}

/** The page's own clock at the first frame that has a link with this name, which is null for any. */
async function timeOfLink(page: Page, name: string | null, isAlone = false): Promise<number> {
  const found = await page.waitForFunction(
    ([name, isAlone]) => {
      const links = [...document.querySelectorAll('.item-name')];
      return (
        (!isAlone || links.length === 1) &&
        links.some((link) => !name || link.textContent === name) &&
        performance.now()
      );
    },
    [name, isAlone] as const,
    { polling: 'raf' },
  );
  return Number(await found.jsonValue());
}

async function round(context: BrowserContext, lab: Lab, last: number) {
  const page = await context.newPage();
  const devTools = await context.newCDPSession(page);
  const load = async () => {
    await page.goto('about:blank');
    await page.goto('applications', { waitUntil: 'commit' });
    return timeOfLink(page, null);
  };
  await devTools.send('Network.clearBrowserCache');
  const [cold, warm] = [await load(), await load()];

  const scrolling = await page.locator('.items').evaluate((list) => {
    list.scrollTo(0, list.scrollHeight);
    return performance.now();
  });
  const scroll = (await timeOfLink(page, lab.name(nameOf(last)))) - scrolling;

  const wanted = nameOf(Math.floor(last / 2));
  await page.getByRole('searchbox').focus();
  const typing = await page.evaluate(() => performance.now());
  await page.keyboard.insertText(wanted);
  const search = (await timeOfLink(page, lab.name(wanted), true)) - typing;
  await page.close();
  return { cold, warm, scroll, search };
}

test('the list of 100 and of 10,000 Applications', async ({ page, context, lab }) => {
  await lab.commit({ [`${nameOf(0)}/all.yaml`]: ['a', 'b', 'c'].map((name) => configMap(name, '1')) });
  await lab.apply(lab.application(nameOf(0), AUTOMATED));
  const status = async () =>
    (await lab.get<{ status?: Status }>('application', lab.name(nameOf(0)), lab.home))?.status ?? {};
  await expect.poll(async () => (await status()).sync?.status).toBe('Synced');
  const listed = async () => {
    const response = await page.request.get(`api/headway/v1/overview?search=${lab.id}`);
    return ((await response.json()) as { metadata: { matching: number } }).metadata.matching;
  };

  const medians: Record<string, number[]> = { cold: [], warm: [], scroll: [], search: [] };
  for (const [from, to] of [
    [1, 100],
    [100, 10_000],
  ] as const) {
    await addCopies(lab, await status(), from, to);
    await expect.poll(listed, { timeout: 120_000 }).toBe(to);
    const rounds: Record<string, number>[] = [];
    while (rounds.length < ROUNDS) rounds.push(await round(context, lab, to - 1));
    for (const [name, all] of Object.entries(medians)) {
      all.push(rounds.map((times) => times[name] ?? NaN).toSorted((a, b) => a - b)[ROUNDS >> 1] ?? NaN);
    }
  }
  console.log(`Medians of ${ROUNDS}, with 100 and with 10,000 Applications:`);
  for (const [name, [few = NaN, many = NaN]] of Object.entries(medians)) {
    console.log(`${name}: ${few.toFixed(0)} ms, ${many.toFixed(0)} ms, ratio ${(many / few).toFixed(2)}`);
  }
});
