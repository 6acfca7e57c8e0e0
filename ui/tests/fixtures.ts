/** Paths in tests have no slash in front, as in `page.goto('applications')`, since Headway runs below a root path. */

import { AxeBuilder } from '@axe-core/playwright';
import { test as base, expect, type Page } from '@playwright/test';
import { HOME } from './environment';
import { Lab } from './lab';
import { kubectl } from './programs';

export { expect };

interface Fixtures {
  lab: Lab;
  /** Whether `page` begins logged in as admin. */
  loggedIn: boolean;
}

export const test = base.extend<Fixtures, { adminPassword: string }>({
  adminPassword: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, provide) => {
      const where = ['secret', 'argocd-initial-admin-secret', '--namespace', HOME];
      await provide(atob(await kubectl(['get', ...where, '--output=jsonpath={.data.password}'])));
    },
    { scope: 'worker' },
  ],
  // eslint-disable-next-line no-empty-pattern -- As above.
  lab: async ({}, provide) => provide(await Lab.create()),
  loggedIn: [true, { option: true }],
  page: async ({ page, loggedIn, adminPassword }, provide) => {
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (line) => {
      if (line.text().includes('Content Security Policy')) faults.push(line.text());
    });
    if (loggedIn)
      await expect(
        await page.request.post('api/v1/session', { data: { username: 'admin', password: adminPassword } }),
      ).toBeOK();
    await provide(page);
    expect(faults, 'uncaught errors, and breaches of the Content-Security-Policy').toEqual([]);
  },
});

/** Has axe look at the page as it is now, in both themes. With SCREENSHOTS set to a folder, it also leaves pictures there. */
export async function expectAccessible(page: Page) {
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    // Only colours differ between the themes.
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ['violations'] });
    const { violations } = await (colorScheme === 'dark' ? axe.withRules('color-contrast') : axe).analyze();
    const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
    const faults = serious.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary ?? ''}`),
    );
    expect(faults, `axe, in the ${colorScheme} theme`).toEqual([]);
    if (process.env.SCREENSHOTS) {
      const name = test.info().title.replace(/\W+/g, '-').slice(0, 40);
      await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${Date.now()}-${colorScheme}.png` });
    }
  }
}
