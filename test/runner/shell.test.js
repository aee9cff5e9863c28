import { expect, it } from 'vitest';
import { faultcase } from '../support/cli.js';
import { onBothRunners } from '../support/runners.js';
import { nodeBundle } from '../support/tiny-bundles.js';
import { shellTests } from './shell.js';

onBothRunners('replay --shell', shellTests);

it('the host runner has no shell', async () => {
  const { exit, stderr } = await faultcase(['replay', await nodeBundle('host'), '--shell', '--runner', 'host']);
  expect([exit, stderr]).toEqual([2, expect.stringContaining('The host runner has no shell.')]);
});
