import { announce, pageOf, press, submit } from './application';
import { expect, expectAccessible, test } from './fixtures';
import type { Lab, Manifest } from './lab';
import { AUTOMATED, configMap, deployment } from './manifests';

const STAGES = ['dev', 'staging', 'prod'];

const release = (image: string) =>
  Object.fromEntries(STAGES.map((stage) => [`${stage}/web.yaml`, deployment(stage, image)]));

function rollingSet(lab: Lab): Manifest {
  const { spec } = lab.application('{{stage}}', AUTOMATED);
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'ApplicationSet',
    metadata: { name: lab.name('web'), namespace: lab.home },
    spec: {
      generators: [{ list: { elements: STAGES.map((stage) => ({ stage })) } }],
      strategy: {
        type: 'RollingSync',
        rollingSync: {
          steps: STAGES.map((stage) => ({ matchExpressions: [{ key: 'stage', operator: 'In', values: [stage] }] })),
        },
      },
      template: { metadata: { name: lab.name('{{stage}}'), labels: { stage: '{{stage}}' } }, spec },
    },
  };
}

test('a commit is followed through a rollout, after a bad one was held', async ({ page, lab }) => {
  const annotate = (annotations: object) =>
    lab.patch('ApplicationSet', lab.name('web'), { metadata: { annotations } }, lab.home);
  const step = (number: number) => page.getByRole('listitem', { name: `Step ${number}` });
  const status = page.locator('.page-title .badge');
  const first = (
    await lab.commit({ ...release('web:1'), 'prod/old.yaml': configMap('old', '1') }, 'Open the shop')
  ).slice(0, 7);
  await lab.apply(rollingSet(lab));
  await page.goto(`rollouts?search=${lab.id}`);
  await page.getByRole('link', { name: /Up to date/ }).click();
  await expect(step(3)).toContainText(new RegExp(`Done${first}`));

  await annotate({ 'headway/soak': '1h', 'headway/pause-before': '3' });
  await lab.commit(release('web:missing'), 'Upgrade to an image that does not exist');
  await announce(page, lab, 'dev');
  await expect(step(1)).toContainText('Holds the rest');
  await expect(step(2)).toContainText('waits for the earlier steps');
  const why = page.getByRole('region', { name: 'Why it waits' });
  await expect(why).toContainText('cannot pull its image');
  await expectAccessible(page);
  await step(3).getByRole('link').click();
  await expect(why.getByRole('listitem')).toHaveText([
    /prod is in step 3/,
    /is at step 1 of 3/,
    /dev is Progressing/,
    /Deployment dev/,
    /cannot pull its image/,
  ]);
  await expectAccessible(page);
  await why.getByRole('link', { name: /^Pod/ }).click();
  await expect(page.getByRole('complementary')).toContainText('ImagePullBackOff');
  await page.getByRole('link', { name: lab.name('web'), exact: true }).click();

  const fix = (await lab.commit({ ...release('web:2'), 'prod/old.yaml': null }, 'Upgrade to the right image')).slice(
    0,
    7,
  );
  await announce(page, lab, 'dev');
  await expect(step(1)).toContainText(new RegExp(`Done${fix}`));
  await expect(step(2).getByRole('timer')).toHaveText(/^(1h|5\dm)/);
  await expect(step(2)).toContainText(first + fix);
  await expectAccessible(page);

  await annotate({ 'headway/soak': '1s' });
  await expect(status).toHaveText('Needs approval');
  await expect(step(2)).toContainText(new RegExp(`Done${fix}`));
  await expectAccessible(page);
  await page.goto(`rollouts?search=${lab.id}`);
  await expect(page.getByRole('list', { name: 'Sets' })).toContainText('Step 3 waits for approval');
  await expectAccessible(page);
  await page.getByRole('link', { name: /Needs approval/ }).click();
  await press(page, 'Approve step 3');
  await expect(page.getByRole('dialog')).toContainText(
    new RegExp(`${fix}Upgrade to the right image.*${lab.name('prod')}`),
  );
  await expect(page.getByRole('region', { name: 'Will be deleted' }).getByRole('listitem')).toHaveText([
    /ConfigMap .*old/,
  ]);
  await expectAccessible(page);
  await submit(page, 'Approve');
  await expect(status).toHaveText('Up to date');
  expect(JSON.stringify(await lab.get('Deployment', 'prod'))).toContain('"image":"web:2"');
});

test('dependencies are drawn, with the one that waits', async ({ page, lab }) => {
  const after = (...names: string[]) => ({
    annotations: { 'headway/depends-on': names.map((name) => lab.name(name)).join(', ') },
  });
  await lab.commit({
    'database/a.yaml': configMap('database', '1'),
    'api/a.yaml': configMap('api', '1'),
    'web/a.yaml': configMap('web', '1'),
  });
  await lab.apply(
    lab.application('database'),
    lab.application('api', AUTOMATED, after('database')),
    lab.application('web', AUTOMATED, after('api', 'database')),
  );
  await page.goto(`${pageOf(lab, 'api')}?view=details`);
  const cards = page.getByRole('group', { name: 'Graph of dependencies' }).getByRole('link');
  await expect(cards).toHaveText([/database Missing/, /api Waits for a dependency/, /web Waits for a dependency/]);
  await expect(page.getByRole('region', { name: 'Why it waits' })).toContainText(`depends on ${lab.name('database')}`);
  await expectAccessible(page);

  await page.goto(`dependencies?search=${lab.id}`);
  await expect(cards.last()).toContainText(`depends on ${lab.name('api')}, ${lab.name('database')}`);
  await expectAccessible(page);
  await lab.patch('Application', lab.name('database'), { spec: AUTOMATED }, lab.home);
  await expect(cards).toHaveText([/Healthy · Synced/, /Healthy · Synced/, /Healthy · Synced/]);
});
