import type { Page } from '@playwright/test';
import { expect, expectAccessible, test } from './fixtures';

test.use({ loggedIn: false });

async function logIn(page: Page, password: string) {
  await page.getByLabel('Username').fill('admin');
  await page.getByLabel('Password').fill(password);
  await page.keyboard.press('Enter');
}

test('a password leads to the page that was asked for, and a logout back', async ({ page, adminPassword }) => {
  await page.goto('applications?health=Degraded');
  await logIn(page, 'not the password');
  await expect(page.getByRole('alert')).toHaveText('Invalid username or password');
  await expectAccessible(page);

  await logIn(page, adminPassword);
  await expect(page).toHaveURL('applications?health=Degraded');
  await page.getByRole('button', { name: 'admin' }).click();
  await page.getByRole('menuitem', { name: 'Log out' }).click();
  await expect(page.getByRole('heading', { name: 'Log in' })).toBeVisible();
  expect((await page.request.get('api/v1/applications')).status()).toBe(401);
});

test('a login does not lead to another site, and its end is noticed', async ({ page, adminPassword }) => {
  await page.goto('login?return_url=//elsewhere.example/');
  await logIn(page, adminPassword);
  await expect(page).toHaveURL('applications');
  await expect(page.getByText('Live', { exact: true })).toBeVisible();

  await expect(await page.request.delete('api/v1/session')).toBeOK();
  await expect(page.getByText('Your session has ended')).toBeVisible();
});

test.describe(() => {
  // The provider has signed its own certificate.
  test.use({ ignoreHTTPSErrors: true });
  test.skip(!process.env.HEADWAY_TEST_SSO, 'this Headway has no OpenID provider');

  test('single sign-on goes through the provider and comes back with its groups', async ({ page }) => {
    await page.goto('user-info');
    await page.getByRole('link', { name: 'Log in with Example' }).click();
    await expect(page.getByText('Who are you?')).toBeVisible();
    await page.goto(`${page.url()}?user=ann`);
    await expect(page).toHaveURL('user-info');
    await expect(page.getByRole('button', { name: 'ann@example.com' })).toBeVisible();
    await expect(page.getByText('ops', { exact: true })).toBeVisible();
  });
});
