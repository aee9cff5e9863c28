import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { verifyBundle } from '../../src/verify/verify.ts';
import { contractTests } from '../runner/contract.js';
import { shellTests } from '../runner/shell.js';
import { shellBundle } from '../support/tiny-bundles.js';
import { imageTests } from './images.js';

const ADDRESSES = Object.fromEntries((process.env.OTHER_ENGINES ?? '').split(' ').map((pair) => pair.split('=')));

/** An engine that `.ci/other-engines` started. Its tests are all in one file, since some remove every image of ours. */
export function onOtherEngine(name) {
  describe.skipIf(!ADDRESSES[name])(`[other engines] ${name}`, () => {
    beforeAll(() => void vi.stubEnv('DOCKER_HOST', ADDRESSES[name]));
    afterAll(() => void vi.unstubAllEnvs());
    describe('the runner', () => contractTests('docker'));
    describe('replay --shell', () => shellTests('docker'));
    describe('images', () => imageTests(() => ['nsenter', `--net=${process.env.ENGINES_NETWORK}`]));
    steadinessTest();
  });
}

export function steadinessTest() {
  it('gives one verdict in 50 verifications', { timeout: 1_800_000 }, async () => {
    const bundle = await shellBundle();
    for (let done = 0; done < 50; done++) {
      const { result, reason } = await verifyBundle(bundle, { write: false });
      expect(result, reason).toBe('VERIFIED');
    }
  });
}
