import { announce, choose, expectStatus, pageOf, press, submit } from './application';
import { expect, expectAccessible, test } from './fixtures';
import type { Manifest } from './lab';
import { AUTOMATED, configMap } from './manifests';

test('a sync deletes no more than it has listed, though a commit has come unannounced', async ({ page, lab }) => {
  await lab.commit(Object.fromEntries(['a', 'old', 'late'].map((it) => [`shop/${it}.yaml`, configMap(it, '1')])));
  await lab.apply({ ...lab.application('shop'), operation: { sync: {} } });
  await page.goto(pageOf(lab, 'shop'));
  await expectStatus(page, 'Healthy', 'Synced');
  await lab.commit({ 'shop/old.yaml': null });
  await announce(page, lab, 'shop');
  await press(page, 'Sync and prune');
  const going = page.getByRole('region', { name: 'Will be deleted' }).getByRole('listitem');
  await expect(going).toHaveText([/old/]);

  const commit = await lab.commit({ 'shop/late.yaml': null });
  await press(page, 'Sync and delete 1 object');
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('more than was shown');
  await expect(going).toHaveText([/late/, /old/]);
  expect(await lab.get('ConfigMap', 'late')).toBeDefined();
  await expectAccessible(page);

  await submit(page, 'Sync and delete 2 objects');
  await expectStatus(page, 'Healthy', 'Synced');
  expect(await lab.get('Application', lab.name('shop'), lab.home)).toMatchObject({
    status: { operationState: { operation: { sync: { revision: commit } } } },
  });
});

test('an edit under automated pruning lists what goes, or else turns pruning off', async ({ page, lab }) => {
  const first = await lab.commit({ 'shop/a.yaml': configMap('a', '1'), 'other/c.yaml': configMap('c', '1') });
  await lab.commit({ 'shop/b.yaml': configMap('b', '1') });
  await lab.apply(lab.application('shop', AUTOMATED));
  await page.goto(pageOf(lab, 'shop'));
  await expectStatus(page, 'Healthy', 'Synced');

  await choose(page, 'More actions', 'Edit');
  await page.getByRole('textbox', { name: 'Revision' }).fill(first);
  await expect(page.getByRole('region', { name: 'Will be deleted' }).getByRole('listitem')).toHaveText([/\/b$/]);
  await expectAccessible(page);
  await submit(page, 'Save and delete 1 object');
  await expect.poll(() => lab.get('ConfigMap', 'b')).toBeUndefined();

  await choose(page, 'More actions', 'Edit');
  await page.getByRole('textbox', { name: 'Path' }).fill('other');
  await page.getByLabel('Turn Prune off').uncheck();
  await expect(page.getByRole('region', { name: 'unless they are still declared' })).toContainText(/\/a/);
  await expectAccessible(page);
  await page.getByLabel('Turn Prune off').check();
  await submit(page, 'Save with Prune off');
  await expect.poll(() => lab.get('ConfigMap', 'c')).toBeDefined();
  await expect(page.getByRole('button', { name: 'Sync and prune' })).toBeVisible();
  expect(await lab.get('ConfigMap', 'a')).toBeDefined();
});

test("the approval of a set's deletions names every Application and object", async ({ page, lab }) => {
  const shops = ['a', 'b', 'c', 'd', 'e', 'f', 'g'];
  const setOf = (names: string[]): Manifest => ({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'ApplicationSet',
    metadata: { name: lab.name('shops'), namespace: lab.home, annotations: { 'headway/max-deletions': '1' } },
    spec: {
      generators: [{ list: { elements: names.map((shop) => ({ shop })) } }],
      template: { metadata: { name: lab.name('{{shop}}') }, spec: lab.application('{{shop}}', AUTOMATED).spec },
    },
  });
  await lab.commit(Object.fromEntries(shops.map((shop) => [`${shop}/all.yaml`, configMap(shop, '1')])));
  await lab.apply(setOf(shops));
  await page.goto(`rollouts/${lab.home}/${lab.name('shops')}`);
  await expect(page.getByRole('row', { name: /Healthy.*Synced/ })).toHaveCount(shops.length);

  await lab.apply(setOf(['a']));
  await press(page, 'Approve the deletions');
  const doomed = shops.slice(1);
  await expect(page.getByRole('region', { name: 'Will be deleted' }).getByRole('listitem')).toHaveText([
    ...doomed.map((shop) => new RegExp(`^Application .*${lab.name(shop)}$`)),
    ...doomed.map((shop) => new RegExp(`^ConfigMap .*of ${lab.name(shop)}$`)),
  ]);
  await expectAccessible(page);
  await submit(page, 'Delete 6 Applications');
  await expect.poll(() => lab.get('ConfigMap', 'g')).toBeUndefined();
  expect(await lab.get('ConfigMap', 'a')).toBeDefined();
});
