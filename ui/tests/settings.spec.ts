import type { Page } from '@playwright/test';
import { expect, expectAccessible, test } from './fixtures';
import { IN_CLUSTER, type Lab } from './lab';
import { configMap } from './manifests';

const press = (page: Page, name: string) => page.getByRole('dialog').getByRole('button', { name, exact: true }).click();

async function choose(page: Page, menu: string, item: string) {
  await page.getByRole('button', { name: menu }).click();
  await page.getByRole('menuitem', { name: item }).click();
}

async function makeToken(page: Page): Promise<string> {
  await page.getByRole('button', { name: 'New token' }).click();
  await page.getByLabel('Name').fill('ci');
  await press(page, 'Create');
  const token = await page.getByRole('dialog', { name: 'Copy the token now' }).getByRole('code').innerText();
  await press(page, 'Done');
  return token;
}

const statusWith = async (page: Page, token: string) =>
  (await page.request.get('api/v1/applications', { headers: { Authorization: `Bearer ${token}` } })).status();

/** An account whose name is the lab's id. */
async function addAccount(page: Page, lab: Lab, policy: string) {
  const metadata = { name: 'argocd-rbac-cm', namespace: lab.home };
  await lab.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata });
  await lab.patch('configmap', metadata.name, { data: { [`policy.${lab.id}.csv`]: policy } }, lab.home);
  await lab.patch('configmap', 'argocd-cm', { data: { [`accounts.${lab.id}`]: 'login, apiKey' } }, lab.home);
  await expect.poll(async () => (await page.request.get(`api/v1/account/${lab.id}`)).status()).toBe(200);
}

test('a project is created, given a role with a token, and deleted', async ({ page, lab }) => {
  await page.goto('settings');
  await page.getByRole('button', { name: 'New project' }).click();
  await page.getByLabel('Name', { exact: true }).fill(lab.id);
  await page.getByLabel('Description').fill('<img src=x> stays text');
  await page.getByLabel('Source repositories').fill(lab.repoURL);
  await page.getByLabel('Cluster 1').fill(IN_CLUSTER);
  await page.getByLabel('Namespace 1').fill(lab.namespace);
  await expectAccessible(page);
  await press(page, 'Create');
  await expect(page.getByRole('row', { name: lab.id })).toContainText('<img src=x> stays text');
  await expectAccessible(page);

  await page.getByRole('link', { name: lab.id }).click();
  await choose(page, 'More actions', 'Edit as YAML');
  const spec = page.getByLabel('Spec');
  const role = `roles: [{name: deployer, policies: ['p, proj:${lab.id}:deployer, applications, sync, ${lab.id}/*, allow']}]`;
  const window = "syncWindows: [{kind: deny, schedule: '* * * * *', duration: 1h, applications: ['*']}]";
  await spec.fill([await spec.inputValue(), role, window].join('\n'));
  await press(page, 'Save');
  await expect(page.getByRole('row', { name: 'Deny' }).getByText('Active', { exact: true })).toBeVisible();
  expect(await lab.get('appproject', lab.id, lab.home)).toMatchObject({
    spec: { sourceRepos: [lab.repoURL], destinations: [{ server: IN_CLUSTER, namespace: lab.namespace }] },
  });

  const token = await makeToken(page);
  expect(await statusWith(page, token)).toBe(200);
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Revoke ci' }).click();
  await press(page, 'Revoke');
  await expect.poll(() => statusWith(page, token)).toBe(401);

  await choose(page, 'More actions', 'Delete');
  await press(page, 'Delete');
  await expect(page).toHaveURL('settings/projects');
  expect(await lab.get('appproject', lab.id, lab.home)).toBeUndefined();
});

test('repositories and clusters show whether they connect', async ({ page, lab }) => {
  await lab.commit({ 'web/a.yaml': configMap('a', '1') });
  await lab.apply(lab.application('web'));
  await page.goto('settings/repos');
  await page.getByRole('button', { name: 'Connect repository' }).click();
  await page.getByLabel('URL', { exact: true }).fill(`${lab.repoURL}/absent`);
  await press(page, 'Connect');
  await expect(page.getByRole('dialog').getByRole('alert')).toBeVisible();
  await page.getByLabel('URL', { exact: true }).fill(lab.repoURL);
  await press(page, 'Connect');
  const row = page.getByRole('row', { name: lab.repoURL });
  await expect(row).toContainText('Connected');
  await expectAccessible(page);
  await choose(page, `Actions for ${lab.repoURL}`, 'Disconnect');
  await press(page, 'Disconnect');
  await expect(row).toBeHidden();

  // No Application uses it, so it is never contacted.
  const labels = { 'argocd.argoproj.io/secret-type': 'cluster' };
  const stringData = { name: lab.id, server: `https://127.0.0.1:1/${lab.id}`, config: '{"bearerToken": "kept"}' };
  await lab.apply({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: lab.id, namespace: lab.home, labels },
    stringData,
  });
  await page.getByRole('link', { name: 'Clusters' }).click();
  await expect(page.getByRole('row', { name: 'in-cluster' })).toContainText('Connected');
  await choose(page, `Actions for ${lab.id}`, 'Edit');
  await page.getByLabel('Labels').fill('env=prod');
  await press(page, 'Save');
  await expect(page.getByRole('row', { name: lab.id })).toContainText(/not contacted.*env=prod/);
  expect(await lab.get('secret', lab.id, lab.home)).toMatchObject({ data: { config: btoa(stringData.config) } });
  await expectAccessible(page);
  await choose(page, `Actions for ${lab.id}`, 'Remove');
  await press(page, 'Remove');
  await expect(page.getByRole('row', { name: lab.id })).toBeHidden();
});

test('an account gets a password and a token, and sees only what it may do', async ({ page, lab, adminPassword }) => {
  const policy = [
    `p, ${lab.id}, applications, get, default/${lab.name('seen')}, allow`,
    `p, ${lab.id}, projects, get, *, allow`,
  ];
  await addAccount(page, lab, policy.join('\n'));
  await lab.apply(lab.application('seen'), lab.application('unseen'));
  await page.goto('settings/accounts');
  await expect(page.getByRole('row', { name: lab.id })).toContainText('Password, API tokens');
  await expectAccessible(page);
  await page.getByRole('link', { name: lab.id }).click();
  expect(await statusWith(page, await makeToken(page))).toBe(200);
  await expectAccessible(page);

  const password = 'a new password';
  await page.getByRole('button', { name: 'Change password' }).click();
  await page.getByLabel('Your current password').fill(adminPassword);
  await page.getByLabel('New password', { exact: true }).fill(password);
  await page.getByLabel('Repeat').fill(password);
  await press(page, 'Change');
  await expect(page.getByText('The password is changed')).toBeVisible();

  await expect(await page.request.post('api/v1/session', { data: { username: lab.id, password } })).toBeOK();
  const refusal = (question: string) =>
    page.waitForResponse((response) => response.url().includes(`can-i/${question}`));
  await Promise.all([refusal('applications/create/default'), page.goto('applications')]);
  await expect(page.getByRole('table').getByRole('link')).toHaveText([lab.name('seen')]);
  await expect(page.getByRole('button', { name: '1 Need attention' })).toBeVisible();
  await Promise.all([refusal('applications/sync'), page.getByLabel('Select all that match').click()]);
  await expect(page.getByRole('group', { name: 'Selection' }).getByRole('button')).toHaveText(['Refresh', '']);
  await expect(page.getByRole('button', { name: 'New Application' })).toBeHidden();
  await Promise.all([refusal('projects/update'), page.goto('settings/projects/default')]);
  await expect(page.getByRole('heading', { name: 'Roles' })).toBeVisible();
  await expect(page.getByRole('main').getByRole('button')).toHaveCount(0);
});

test("Argo CD's links lead to the same things", async ({ page, lab }) => {
  await lab.apply(lab.application('web'));
  for (const link of [`applications/${lab.name('web')}`, `applications/${lab.home}/${lab.name('web')}`]) {
    await page.goto(link);
    await expect(page.getByRole('heading', { level: 1 })).toHaveText(lab.name('web'));
  }
  await page.goto('applicationsets/shop');
  await expect(page).toHaveURL(`rollouts/${lab.home}/shop`);
  await page.goto('user-info');
  await expect(page).toHaveURL('settings/accounts/admin');
  await page.goto('nowhere');
  await expect(page.getByRole('heading', { name: 'There is no page at this address' })).toBeVisible();
});

test('the banner of the settings shows as text until it is dismissed', async ({ page, lab }) => {
  const text = `<b>Frozen</b> for ${lab.id}`;
  const setBanner = (content: string | null) =>
    lab.patch('configmap', 'argocd-cm', { data: { 'ui.bannercontent': content } }, lab.home);
  await setBanner(text);
  await expect.poll(async () => (await page.request.get('api/v1/settings')).text()).toContain(text);
  await page.goto('settings/projects');
  await expect(page.getByRole('region', { name: 'Announcement' })).toHaveText(text);
  await page.getByRole('button', { name: 'Dismiss' }).click();
  await page.reload();
  await expect(page.getByRole('heading', { name: 'Projects' })).toBeVisible();
  await expect(page.getByText(text)).toBeHidden();
  await setBanner(null);
});
