import type { Page } from '@playwright/test';
import { baseURL } from './environment';
import { expect, expectAccessible, test } from './fixtures';
import { AUTOMATED, configMap } from './manifests';
import { Relay } from './relay';

const names = (page: Page) => page.getByRole('table', { name: 'Applications' }).getByRole('link');
const rowOf = (page: Page, name: string) => page.getByRole('row').filter({ has: page.getByRole('link', { name }) });

/** Presses the keys before the search is answered. */
async function searchLate(page: Page, text: string, keys: string[]) {
  const isAsked = (url: URL) => url.pathname.endsWith('/overview') && url.searchParams.get('search') === text;
  let answer = () => {};
  const isAllowed = new Promise<void>((resolve) => (answer = resolve));
  await page.route(isAsked, (route) => isAllowed.then(() => route.continue()));
  await page.getByRole('searchbox').fill(text);
  for (const key of keys) await page.keyboard.press(key);
  answer();
}

test('the list is live, puts what needs attention first, and keeps its filters in the URL', async ({ page, lab }) => {
  const [good, manual, broken] = [lab.name('a-good'), lab.name('b-manual'), lab.name('c-broken')];
  await lab.commit({ 'a-good/a.yaml': configMap('a', '1'), 'b-manual/b.yaml': configMap('b', '1') });
  await page.goto(`applications?search=${lab.id}`);
  await expect(page.getByRole('heading', { name: /Nothing matches|No Applications yet/ })).toBeVisible();

  const labels = { team: lab.id };
  await lab.apply(
    lab.application('a-good', AUTOMATED, { labels }),
    lab.application('b-manual'),
    lab.application('c-broken'),
  );
  await expect(rowOf(page, good)).toContainText(/Healthy.*Synced/);
  await expect(rowOf(page, manual)).toContainText('Out of sync');
  await expect(rowOf(page, broken)).toContainText('Cannot be compared');
  await expect(names(page)).toHaveText([broken, manual, good]);
  await expectAccessible(page);

  await page.getByRole('button', { name: /^1 Need attention/ }).click();
  await expect(names(page)).toHaveText([broken]);
  await page.getByRole('button', { name: /^1 Need attention/ }).click();
  await page.getByRole('group', { name: 'Sync' }).getByLabel('Out of sync').check();
  await expect(page).toHaveURL(`applications?search=${lab.id}&sync=OutOfSync`);
  await page.reload();
  await expect(names(page)).toHaveText([manual]);

  // As Argo CD writes it.
  const cluster = encodeURIComponent('in-cluster (https://kubernetes.default.svc)');
  await page.goto(`applications?proj=default&cluster=${cluster}&labels=team%253D${lab.id}&view=tiles`);
  await expect(page.getByRole('list', { name: 'Applications' }).getByRole('link')).toHaveText([good]);
  await page.setViewportSize({ width: 390, height: 800 });
  await page.getByRole('button', { name: 'Filters', exact: true }).click();
  await expect(page.getByLabel(`team=${lab.id}`)).toBeChecked();
  await expectAccessible(page);
  expect(await page.locator('main').evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);
});

test('a list that is longer than its window can be scrolled and selected to its end', async ({ page, lab }) => {
  const annotations = { 'argocd.argoproj.io/skip-reconcile': 'true' };
  await lab.apply(
    ...Array.from({ length: 120 }, (_, index) => lab.application(String(100 + index), {}, { annotations })),
  );
  for (const view of ['list', 'tiles']) {
    await page.goto(`applications?search=${lab.id}&view=${view}`);
    await expect(page.getByRole('button', { name: /^120 Waiting/ })).toBeVisible();
    await page.getByRole('link', { name: lab.name('100') }).hover();
    await page.mouse.wheel(0, 100_000);
    await expect(page.getByRole('link', { name: lab.name('219') })).toBeVisible();
    await expect(page.getByRole('link', { name: lab.name('100') })).toBeHidden();
  }
  await page.getByLabel('Select all that match').click();
  await expect(page.getByText('120 selected')).toBeVisible();

  await searchLate(page, lab.name('1'), ['ArrowDown']);
  await expect(page.getByRole('link', { name: lab.name('100') })).toBeFocused();
  await expect(page.getByRole('link', { name: lab.name('100') })).toBeInViewport();
});

test('a bulk sync lists what it prunes, and deletes no more than that', async ({ page, lab }) => {
  const [one, two] = [lab.name('one'), lab.name('two')];
  const files = {
    'one/a.yaml': configMap('a', '1'),
    'one/old.yaml': configMap('old', '1'),
    'two/b.yaml': configMap('b', '1'),
    'two/late.yaml': configMap('late', '1'),
  };
  await lab.commit(files);
  await lab.apply(lab.application('one'), lab.application('two'));
  await page.goto(`applications?search=${lab.id}`);
  const dialog = page.getByRole('dialog');
  const begin = async (action: string) => {
    await page.getByLabel('Select all that match').click();
    await page.getByRole('group', { name: 'Selection' }).getByRole('button', { name: action }).click();
  };
  for (const name of [one, two]) await expect(rowOf(page, name)).toContainText('Out of sync');
  await begin('Sync');
  await dialog.getByRole('button', { name: 'Sync', exact: true }).click();
  for (const name of [one, two]) await expect(rowOf(page, name)).toContainText('Synced');

  await lab.commit({ 'one/old.yaml': null });
  await begin('Refresh');
  await dialog.getByRole('button', { name: 'Refresh' }).click();
  await expect(page.getByText('Refreshed 2 Applications')).toBeVisible();
  await expect(rowOf(page, one)).toContainText('Out of sync');

  await begin('Sync');
  await dialog.getByLabel('Prune').check();
  await expect(dialog.getByRole('button', { name: 'Sync', exact: true })).toBeEnabled();
  await expect(dialog.getByText('ConfigMap')).toHaveText([`Deletes ConfigMap ${lab.namespace}/old`]);
  await expectAccessible(page);

  // Headway has not heard of this one.
  await lab.commit({ 'two/late.yaml': null });
  await dialog.getByRole('button', { name: 'Sync', exact: true }).click();
  await expect(dialog.getByRole('listitem').filter({ hasText: two })).toContainText('more than was shown');
  await expect.poll(() => lab.get('configmap', 'old')).toBeUndefined();
  expect(await lab.get('configmap', 'late')).toBeDefined();
});

test('the keyboard finds and opens an Application', async ({ page, lab }) => {
  const [first, second] = [lab.name('first'), lab.name('second')];
  await lab.apply(lab.application('first'), lab.application('second'));
  await page.goto('applications?sort=name');
  await expect(names(page).first()).toBeVisible();
  await page.keyboard.press('/');
  await page.keyboard.type(lab.id);
  await expect(names(page)).toHaveText([first, second]);
  for (const key of ['ArrowDown', 'ArrowDown', 'x']) await page.keyboard.press(key);
  await expect(page.getByLabel(`Select ${second}`)).toBeChecked();
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL(`applications/${lab.home}/${second}`);

  await page.keyboard.press('Control+k');
  await page.keyboard.type(first);
  await expect(page.getByRole('option')).toHaveText([new RegExp(first)]);
  await expectAccessible(page);
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL(`applications/${lab.home}/${first}`);

  await page.keyboard.press('Control+k');
  await page.keyboard.type('dark theme');
  await page.keyboard.press('Enter');
  await page.reload();
  await expect(page.locator('html')).toHaveCSS('color-scheme', 'dark');
});

test('the keyboard stays in the list when a search is answered late', async ({ page, lab }) => {
  const [first, second, third] = [lab.name('first'), lab.name('second-a'), lab.name('second-b')];
  await lab.apply(lab.application('first'), lab.application('second-a'), lab.application('second-b'));
  await page.goto(`applications?sort=name&search=${lab.id}`);
  await expect(names(page)).toHaveText([first, second, third]);

  await searchLate(page, lab.name('second'), ['ArrowDown', 'ArrowDown', 'ArrowDown']);
  await expect(names(page)).toHaveText([second, third]);
  await expect(names(page).last()).toBeFocused();

  await searchLate(page, third, ['ArrowDown']);
  await expect(names(page)).toHaveText([third]);
  await expect(names(page)).toBeFocused();
});

test('a lost connection is shown, and what happened meanwhile follows', async ({ page, lab }) => {
  const relay = await Relay.start(baseURL);
  page.on('close', () => relay.close());
  await lab.apply(lab.application('before'));
  await page.goto(`${relay.url}applications?search=${lab.id}`);
  await expect(names(page)).toHaveText([lab.name('before')]);

  relay.cut();
  await expect(page.getByText('Reconnecting…')).toBeVisible();
  await lab.apply(lab.application('meanwhile'));
  await lab.delete('application', lab.name('before'), lab.home);
  await expect(names(page)).toHaveText([lab.name('before')]);
  relay.mend();
  await expect(names(page)).toHaveText([lab.name('meanwhile')]);
  await expect(page.getByText('Reconnecting…')).toBeHidden();
});

test('the page has a strict policy, and loads nothing from other hosts', async ({ page }) => {
  const urls: string[] = [];
  page.on('request', (request) => urls.push(request.url()));
  const response = await page.goto(baseURL.replace(/\/$/, ''));
  await expect(page.getByText('Live', { exact: true })).toBeVisible();
  const policy = response?.headers()['content-security-policy'];
  expect(policy).toContain("default-src 'none'");
  expect(policy).not.toContain('unsafe');
  expect(urls.filter((url) => !`${url}/`.startsWith(baseURL))).toEqual([]);
});
