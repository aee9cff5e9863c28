import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { connectEngine } from '../../src/runner/docker/engine.ts';
import { verifyBundle } from '../../src/verify/verify.ts';
import { contractTests } from '../runner/contract.js';
import { shellTests } from '../runner/shell.js';
import { verify } from '../support/cli.js';
import { afterwards, at, startProxy } from '../support/engine-proxy.js';
import { ONE_RUN, SLOW, shellBundle } from '../support/tiny-bundles.js';
import { imageTests } from './images.js';

export const BESIDE = ['nsenter', `--net=${process.env.ENGINES_NETWORK}`];
const ADDRESSES = Object.fromEntries((process.env.OTHER_ENGINES ?? '').split(' ').map((pair) => pair.split('=')));

/**
 * An engine that `.ci/other-engines` started. Its tests are all in one file, since some remove every image of ours.
 * `more` adds some, given its endpoint.
 */
export function onOtherEngine(name, more) {
  describe.skipIf(!ADDRESSES[name])(`[other engines] ${name}`, () => {
    beforeAll(() => void vi.stubEnv('DOCKER_HOST', ADDRESSES[name]));
    afterAll(() => void vi.unstubAllEnvs());
    describe('the runner', () => contractTests('docker'));
    describe('replay --shell', () => shellTests('docker'));
    describe('images', () => imageTests(() => BESIDE));
    blameTests();
    steadinessTest();
    more?.({ url: ADDRESSES[name] });
  });
}

function blameTests() {
  it.each([
    ['its command is absent', 'CMD ["/absent"]'],
    ['its user is absent', 'USER absent'],
    ['it does not parse', 'NONSENSE'],
  ])('blames a Dockerfile when %s', async (_, steps) => {
    const { exit, json } = await verify([await shellBundle({ steps }), ...ONE_RUN]);
    expect([exit, json.reason]).toEqual([1, expect.stringContaining('repro/Dockerfile')]);
  });

  it('is exit 2 when the output is cut, or the container is killed from outside', async () => {
    const endpoint = { url: process.env.DOCKER_HOST };
    const { docker } = await connectEngine();
    const kill = ({ url }) => docker.getContainer(/containers\/([\w-]+)/.exec(url)[1]).kill();
    let attached;
    const cut = (call) => {
      if (call.kind === 'attach') attached = call;
      if (call.kind === 'start') afterwards(() => attached.response.end())(call);
      else call.forward();
    };
    for (const [intercept, reason] of [
      [cut, 'its output ended before it did'],
      [at('start', afterwards(kill)), 'from outside'],
    ]) {
      const proxy = await startProxy(intercept, endpoint);
      onTestFinished(proxy.close);
      const { exit, json } = await verify([await shellBundle({ before: SLOW }), ...ONE_RUN], { env: proxy.env });
      expect([exit, json.reason]).toEqual([2, expect.stringContaining(reason)]);
    }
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
