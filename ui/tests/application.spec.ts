import { annotated, announce, choose, expectStatus, pageOf, press, show, submit } from './application';
import { expect, expectAccessible, test } from './fixtures';
import type { Manifest } from './lab';
import { AUTOMATED, configMap, deployment } from './manifests';

const MARKUP = '<img src=x onerror=alert(1)>';
const WAVE = 'argocd.argoproj.io/sync-wave';
const OPTIONS = 'argocd.argoproj.io/sync-options';

const hook = (name: string, phase: string): Manifest => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name, annotations: { 'argocd.argoproj.io/hook': phase } },
  spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'job:1' }] } } },
});

test('a bad release is read in its diff, explained, terminated and rolled back', async ({ page, lab }) => {
  const routes = (value: string) => annotated(configMap('routes', value), { [WAVE]: '1' });
  await lab.commit({ 'shop/all.yaml': [deployment('web', 'web:1'), routes('1')] }, 'Open the shop');
  await lab.apply({ ...lab.application('shop'), operation: { sync: {} } });
  await page.goto(pageOf(lab, 'shop'));
  await expectStatus(page, 'Healthy', 'Synced');

  const release = [
    deployment('web', 'web:missing'),
    routes('2'),
    configMap('extra', MARKUP),
    hook('migrate', 'PreSync'),
    hook('smoke', 'PostSync'),
  ];
  await lab.commit({ 'shop/all.yaml': release }, `Upgrade the shop ${MARKUP}`);
  await press(page, 'Refresh');
  await press(page, 'Show the diff');
  const diff = page.getByRole('region', { name: 'Diff of Deployment web' });
  await expect(diff.getByRole('deletion')).toHaveText('- image: web:1');
  await expect(diff.getByRole('insertion')).toHaveText('- image: web:missing');
  await expect(page.getByRole('region', { name: 'Diff of ConfigMap extra' })).toContainText(MARKUP);
  await expect(page.getByText(`Upgrade the shop ${MARKUP}`)).toBeVisible();
  await expect(page.locator('main img')).toHaveCount(0);
  await expectAccessible(page);

  await press(page, 'Sync');
  await submit(page, 'Sync');
  const why = page.getByRole('region', { name: 'Why it waits' });
  await expect(why.getByRole('listitem')).toHaveText([
    /is syncing: waiting for healthy state/,
    /Deployment web is Progressing/,
    /Pod web-.* cannot pull its image/,
  ]);
  await press(page, 'Follow the sync');
  await expect(page.getByRole('list', { name: 'Phases and waves' }).locator('> li')).toHaveText([
    /PreSync, wave 0.*Succeeded.*migrate/,
    /Sync, wave 0.*Running.*web/,
    /Sync, wave 1.*Waiting.*routes/,
    /PostSync, wave 0.*Waiting.*smoke/,
  ]);
  await expectAccessible(page);

  await press(page, 'Terminate');
  await submit(page, 'Terminate');
  await expect(page.getByRole('region', { name: 'Outcome' })).toContainText(/Failed.*terminated/i);

  await show(page, 'History');
  await expect(page.getByRole('list', { name: 'History' })).toContainText(/Open the shop.*Test Author/);
  await press(page, 'Roll back');
  await expect(page.getByRole('region', { name: 'Will be spared' })).toContainText('extra');
  await page.getByLabel('Prune').check();
  await expect(page.getByRole('region', { name: 'Will be deleted' }).getByRole('listitem')).toHaveText([
    /ConfigMap .*extra/,
  ]);
  await page.getByText('What changes').click();
  await expect(diff.getByRole('insertion')).toHaveText('- image: web:1');
  await expectAccessible(page);
  await submit(page, 'Roll back');
  await expectStatus(page, 'Healthy', 'Out of sync');
  expect(await lab.get('ConfigMap', 'extra')).toBeUndefined();
  await show(page, 'History');
  await expect(page.getByRole('list', { name: 'History' }).getByRole('listitem')).toHaveText([
    /by admin.*Open the shop/,
    /Open the shop/,
  ]);
  await expectAccessible(page);
});

test('the tree leads by keyboard to a Pod, its manifest and its log', async ({ page, lab }) => {
  const containers = [
    { name: 'main', image: 'web:1', args: [MARKUP] },
    { name: 'proxy', image: 'proxy:1' },
  ];
  const labels = { app: 'web' };
  const web = {
    ...deployment('web', ''),
    spec: { replicas: 2, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
  };
  await lab.commit({ 'shop/all.yaml': [web, configMap('settings', '1')] });
  await lab.apply(lab.application('shop', AUTOMATED));
  await page.goto(`applications/${lab.name('shop')}`);
  await expectStatus(page, 'Healthy', 'Synced');
  const items = page.getByRole('treeitem');
  await expect(items).toHaveText([/Deployment/, /ReplicaSet/, /Pod · Running 2\/2/, /Pod · Running 2\/2/, /ConfigMap/]);

  await page.getByRole('tree').focus();
  await page.keyboard.press('Space');
  await expect(items).toHaveCount(2);
  for (const key of ['ArrowRight', 'ArrowRight', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
  const panel = page.getByRole('complementary', { name: /^Pod web-/ });
  await expect(panel).toContainText('proxy:1');
  await expectAccessible(page);
  await panel.getByRole('tab', { name: 'Live' }).click();
  await expect(panel.getByRole('region', { name: 'Live manifest' })).toContainText('phase: Running');
  await panel.getByRole('tab', { name: 'Logs' }).click();
  const log = page.getByRole('log');
  await panel.getByLabel('Filter the lines').fill('!GET');
  await expect(log.locator('.log-line')).toContainText(['main: starting web:1', MARKUP]);
  await panel.getByLabel('Container', { exact: true }).selectOption('proxy');
  await expect(log.locator('.log-line')).toHaveText([/proxy: starting proxy:1/]);
  await panel.getByLabel('Filter the lines').fill('GET');
  await expect(log).toContainText('GET');
  const last = await log.locator('.log-line').last().innerText();
  await expect(log.locator('.log-line').last(), 'it follows').not.toHaveText(last, { useInnerText: true });
  await expectAccessible(page);
  await panel.getByLabel('Previous').check();
  await panel.getByLabel('Filter the lines').clear();
  await expect(log).toContainText('has not been restarted');
  await panel.getByRole('tab', { name: 'Logs' }).press('Escape');
  await expect(page.getByRole('tree')).toBeFocused();

  // As Argo CD writes its links.
  await page.goto(
    `${pageOf(lab, 'shop')}?view=list&resource=kind:Pod&node=apps/Deployment/${lab.namespace}/web/0&tab=events`,
  );
  await expect(page.getByRole('list', { name: 'Events' })).toContainText('ScalingReplicaSet');
  await expect(items).toHaveText([/Deployment/, /ReplicaSet/, /Pod/, /Pod/]);
  await expectAccessible(page);
  await choose(page, 'Actions for the resource', 'Scale');
  await page.getByLabel('replicas').fill('3');
  await submit(page, 'Scale');
  await expect(items.filter({ hasText: 'Pod' })).toHaveCount(3);
  await page.getByRole('complementary').getByRole('tab', { name: 'Diff' }).click();
  await expect(page.getByRole('deletion')).toHaveText('replicas: 3');

  await choose(page, 'Actions for the resource', 'Delete');
  await expect(page.getByRole('region', { name: 'Will be deleted' }).getByRole('listitem')).toHaveCount(5);
  await page.getByLabel('Type web to confirm').fill('web');
  await submit(page, 'Delete');
  await expect.poll(() => lab.get('Deployment', 'web')).toBeUndefined();
});

test('an Application is created, edited, pruned and deleted, and says each time what goes', async ({ page, lab }) => {
  const name = lab.name('shop');
  const kept = annotated(configMap('kept', '1'), { [OPTIONS]: 'Delete=false' });
  const guarded = annotated(configMap('guarded', '1'), { [OPTIONS]: 'Prune=confirm' });
  await lab.commit({
    'shop/all.yaml': [deployment('web', 'web:1'), kept],
    'shop/old.yaml': [configMap('old', '1'), guarded],
  });
  await page.goto('applications');
  await page.getByRole('button', { name: /^New/ }).first().click();
  await page.getByLabel('Name', { exact: true }).fill(name);
  await page.getByLabel('Repository URL').fill(lab.repoURL);
  await page.getByRole('textbox', { name: 'Path' }).fill('absent');
  await page.getByLabel('Namespace', { exact: true }).fill(lab.namespace);
  await press(page, 'Create');
  await expect(page.getByRole('alert')).toContainText('absent');
  await expectAccessible(page);
  await page.getByRole('textbox', { name: 'Path' }).fill('shop');
  await submit(page, 'Create');
  await expectStatus(page, 'Missing', 'Out of sync');
  await press(page, 'Sync');
  await expect(page.getByText('No object will be deleted.')).toBeVisible();
  await submit(page, 'Sync');
  await expectStatus(page, 'Healthy', 'Synced');

  await choose(page, 'More actions', 'Edit');
  await press(page, 'YAML');
  const yaml = page.getByLabel('Manifest');
  const text = await yaml.inputValue();
  await yaml.fill(`${text}  - broken`);
  await expect(page.getByRole('button', { name: 'Save' })).toBeDisabled();
  await yaml.fill(text.replace('labels: {}', 'labels: {team: shop}'));
  await submit(page, 'Save');
  await show(page, 'Details');
  await expect(page.getByText('team=shop')).toBeVisible();
  await expectAccessible(page);

  await lab.commit({ 'shop/old.yaml': null });
  await announce(page, lab, 'shop');
  await press(page, 'Sync and prune');
  const going = page.getByRole('region', { name: 'Will be deleted', exact: true }).getByRole('listitem');
  await expect(going).toHaveText([/old/]);
  await expect(page.getByRole('region', { name: 'Will be deleted once that is confirmed' })).toContainText('guarded');
  await expectAccessible(page);
  await submit(page, 'Sync and delete 2 objects');
  await press(page, 'Review the deletions');
  await submit(page, 'Delete them');
  await expectStatus(page, 'Healthy', 'Synced');
  expect(await lab.get('ConfigMap', 'guarded')).toBeUndefined();

  await choose(page, 'More actions', 'Delete');
  await expect(going).toHaveText([/Deployment .*web.*with 1 ReplicaSet, 1 Pod/]);
  await expect(page.getByRole('region', { name: 'Will be spared' })).toContainText(/kept.*Delete=false/);
  await expect(page.getByRole('button', { name: 'Delete it and 1 object' })).toBeDisabled();
  await page.getByLabel(`Type ${name} to confirm`).fill(name);
  await expectAccessible(page);
  await submit(page, 'Delete it and 1 object');
  await expect(page.getByRole('heading', { name: `${name} has been deleted` })).toBeVisible();
  expect([await lab.get('Deployment', 'web'), (await lab.get('ConfigMap', 'kept'))?.kind]).toEqual([
    undefined,
    'ConfigMap',
  ]);
  await page.reload();
  await expect(page.getByRole('heading', { name: 'Not found, or not yours to see' })).toBeVisible();
});

test('what the user may not do is not offered', async ({ page, lab }) => {
  await lab.commit({ 'shop/all.yaml': deployment('web', 'web:1') });
  await lab.apply(lab.application('shop', AUTOMATED));
  await lab.apply({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'AppProject',
    metadata: { name: lab.id, namespace: lab.home },
    spec: {
      sourceRepos: ['*'],
      destinations: [{ server: '*', namespace: '*' }],
      roles: [{ name: 'reader', policies: [`p, proj:${lab.id}:reader, applications, get, ${lab.id}/*, allow`] }],
    },
  });
  await lab.patch('Application', lab.name('shop'), { spec: { project: lab.id } }, lab.home);
  const issue = () => page.request.post(`api/v1/projects/${lab.id}/roles/reader/token`, { data: {} });
  await expect(async () => expect(await issue()).toBeOK()).toPass();
  const { token } = (await (await issue()).json()) as { token: string };
  await page.context().clearCookies();
  await page.setExtraHTTPHeaders({ Authorization: `Bearer ${token}` });

  const answers = ['applications/sync', 'applications/delete/', 'logs/get', 'applications/action'].map((question) =>
    page.waitForResponse((response) => decodeURIComponent(response.url()).includes(`can-i/${question}`)),
  );
  await page.goto(`${pageOf(lab, 'shop')}?node=apps/Deployment/${lab.namespace}/web`);
  await Promise.all(answers);
  await expectStatus(page, 'Healthy', 'Synced');
  await press(page, 'More actions');
  await expect(page.getByRole('menuitem')).toHaveText(['Hard refresh']);
  await expect(page.getByRole('button', { name: /^(Sync|Actions for the resource)$/ })).toHaveCount(0);
  await expect(page.getByRole('tab', { name: 'Logs' })).toHaveCount(0);
});

test('a rollback turns automated sync off, and one object is edited and synced by itself', async ({ page, lab }) => {
  const valueOf = async (name: string) => (await lab.get('ConfigMap', name))?.data;
  await lab.commit({ 'shop/all.yaml': [configMap('a', 'first'), configMap('b', 'first')] });
  await lab.apply(lab.application('shop', AUTOMATED));
  await page.goto(`${pageOf(lab, 'shop')}?rollback=0`);
  await expectStatus(page, 'Healthy', 'Synced');
  await lab.commit({ 'shop/all.yaml': [configMap('a', 'second'), configMap('b', 'second')] });
  await announce(page, lab, 'shop');
  await press(page, 'Roll back');
  await submit(page, 'Turn off automated sync and roll back');
  await expectStatus(page, 'Healthy', 'Out of sync');
  await expect(page.getByText('By hand', { exact: true })).toBeVisible();

  await show(page, 'Resources');
  await page.getByRole('treeitem').first().click();
  await choose(page, 'Actions for the resource', 'Edit');
  const yaml = page.getByRole('textbox', { name: 'YAML' });
  await yaml.fill((await yaml.inputValue()).replace('value: first', 'value: edited'));
  await submit(page, 'Save');
  expect(await valueOf('a')).toEqual({ value: 'edited' });
  await page.getByRole('complementary').getByRole('button', { name: 'Sync' }).click();
  await page.getByLabel('Force').check();
  await expect(page.getByRole('region', { name: /created again/ }).getByRole('listitem')).toHaveText([
    /\/aForce is on/,
  ]);
  await submit(page, 'Sync and replace or delete 1 object');
  await expect.poll(() => valueOf('a')).toEqual({ value: 'second' });
  expect(await valueOf('b')).toEqual({ value: 'first' });
});
