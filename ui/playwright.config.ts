import { defineConfig } from '@playwright/test';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { baseURL } from './tests/environment';

function chromium(): string {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const names = ['chromium', 'chromium-browser', 'google-chrome'];
  const found =
    process.env.CHROMIUM ?? names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!found) throw new Error('Chromium is not on PATH; install it, or name its file in CHROMIUM.');
  return found;
}

export default defineConfig({
  testDir: 'tests',
  projects: [
    { name: 'tests', testMatch: '*.spec.ts' },
    { name: 'benchmarks', testMatch: '*.bench.ts', timeout: 540_000, workers: 1 },
  ],
  fullyParallel: true,
  forbidOnly: !!process.env.CI,
  workers: 2,
  // These only end a wait that is in vain. No test judges speed.
  timeout: 240_000,
  expect: { timeout: 60_000 },
  reporter: 'list',
  use: {
    baseURL,
    viewport: { width: 1440, height: 900 },
    actionTimeout: 60_000,
    screenshot: 'only-on-failure',
    contextOptions: { reducedMotion: 'reduce' },
    launchOptions: {
      executablePath: chromium(),
      args: [
        '--disable-gpu',
        '--disable-quic',
        '--no-proxy-server',
        '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
      ],
    },
  },
});
