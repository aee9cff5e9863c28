import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterEach, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { treeOf } from '../../src/bundle/tree.ts';
import { MB } from '../../src/core/limits.ts';
import { findIsolation, openSandboxRunner } from '../../src/runner/local/sandbox.ts';
import { verify } from '../support/cli.js';
import { afterwards, at, startProxy } from '../support/engine-proxy.js';
import { folder, PROJECT } from '../support/files.js';
import { canStartEngine, SHELL_IMAGE, startOwnEngine } from '../support/own-engine.js';
import { needing } from '../support/runners.js';
import { ABSENT_BASE, FAIL, nodeBundle, nodeContext, SLOW, shellBundle } from '../support/tiny-bundles.js';

describe.runIf(canStartEngine)("[root and dockerd] an engine of the test's own", () => {
  let engine;
  beforeAll(async () => {
    engine = await startOwnEngine();
    return engine.close;
  });
  afterEach(() => rmSync(join(engine.disk, 'ballast'), { force: true }));

  const fill = () => {
    try {
      writeFileSync(join(engine.disk, 'ballast'), Buffer.alloc(100 * MB), { flag: 'a' });
    } catch (error) {
      if (error.code !== 'ENOSPC') throw error;
    }
  };
  async function verifyThrough(intercept, scenario) {
    const proxy = await startProxy(intercept, engine.endpoint);
    onTestFinished(proxy.close);
    const bundle = await shellBundle({ base: ABSENT_BASE, fresh: true, ...scenario });
    const flags = ['--runs', '1', '--timeout', '24h', '--offline', '--base-image', SHELL_IMAGE];
    const { exit, json } = await verify([bundle, ...flags], { env: proxy.env });
    return [exit, json.reason];
  }
  const FULL = [2, expect.stringContaining('no space left on device')];

  it('verifies a bundle with no registry in reach', async () => {
    expect(await verifyThrough()).toEqual([0, expect.stringContaining('passed in 1 of 1')]);
  });

  it.each(['build', 'create', 'start'])('is exit 2 when its disk is full at %s', async (kind) => {
    expect(await verifyThrough(at(kind, (call) => call.forward(fill())))).toEqual(FULL);
  });

  it('is exit 2 when only the scenario meets the full disk', async () => {
    const before = `until ! echo x >/tmp/$((i += 1)); do sleep 0.05; done; ${FAIL}`;
    expect(await verifyThrough(at('start', afterwards(fill)), { before })).toEqual(FULL);
  });

  it('is exit 2 when it is killed in mid-run', async () => {
    const [exit] = await verifyThrough(at('wait', afterwards(engine.kill)), { before: SLOW });
    expect(exit).toBe(2);
  });
});

needing('unshare', "a full disk of this machine's", () => {
  it.each([
    ['TMPDIR', '1m', { before: `fs.writeFileSync(process.env.TMPDIR + '/work', Buffer.alloc(2e6))` }],
    ['FAULTCASE_CACHE_DIR', '4k', {}],
  ])('is exit 2 at %s', async (variable, size, scenario) => {
    const small = folder();
    const onSmallDisk = ['-rm', 'sh', '-ec', `mount -t tmpfs -o size=${size} tmpfs "$0"; exec "$@"`, small];
    const command = [process.execPath, join(PROJECT, 'bin/faultcase-verify.js'), await nodeBundle('host', scenario)];
    const env = { FAULTCASE_CACHE_DIR: folder(), [variable]: small };
    const { exitCode, stderr } = await execa(
      'unshare',
      [...onSmallDisk, ...command, '--runner', 'host', '--runs', '1'],
      {
        env,
        reject: false,
      },
    );
    expect([exitCode, stderr]).toEqual([2, expect.stringMatching(variable === 'TMPDIR' ? /free\./ : /no space left/)]);
  });
});

needing('sandbox', 'an installer that is broken', () => {
  it("is the machine's fault, and not the lock's", async () => {
    const real = await findIsolation();
    const withoutNpm = (word) => word.replace(/npm-cli\.js$/, 'gone.js');
    const broken = {
      ...real,
      wrap: (confined) => real.wrap({ ...confined, command: confined.command.map(withoutNpm) }),
    };
    const runner = await openSandboxRunner({}, [broken]);
    onTestFinished(() => runner.close());
    const context = treeOf({ ...(await nodeContext('sandbox', '')), 'vendor/in-no-cache': '' });
    await expect(runner.prepare({ context, manifest: { language: 'node' } })).rejects.toMatchObject({
      kind: 'infrastructure',
      message: expect.stringContaining('installer for Node does not start'),
    });
  });
});
