/** Steps on the page of one Application. */

import type { Page } from '@playwright/test';
import { expect } from './fixtures';
import type { Lab, Manifest } from './lab';

export const annotated = (object: Manifest, annotations: Record<string, string>): Manifest => ({
  ...object,
  metadata: { ...object.metadata, annotations },
});

export const pageOf = (lab: Lab, short: string) => `applications/${lab.home}/${lab.name(short)}`;

export const press = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true }).click();

export const submit = async (page: Page, name: string | RegExp) => {
  await page.getByRole('dialog').getByRole('button', { name, exact: true }).click();
  await expect(page.getByRole('dialog')).toBeHidden();
};

export const show = (page: Page, name: string | RegExp) =>
  page.getByRole('tablist', { name: 'Views' }).getByRole('tab', { name }).click();

export async function choose(page: Page, menu: string, item: string) {
  await press(page, menu);
  await page.getByRole('menuitem', { name: item, exact: true }).click();
}

/** The words beside the title. */
export const expectStatus = (page: Page, ...words: string[]) =>
  expect(page.locator('.page-title .badge')).toHaveText(words);

/** Makes Headway see the newest commit now, as a webhook would. */
export async function announce(page: Page, lab: Lab, short: string) {
  await expect(await page.request.get(`api/v1/applications/${lab.name(short)}?refresh=normal`)).toBeOK();
}
