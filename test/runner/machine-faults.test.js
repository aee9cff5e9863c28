import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeEach, describe, expect, it, onTestFinished } from 'vitest';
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
  // One each, because a full disk can crash an engine.
  beforeEach(async () => {
    engine = await startOwnEngine();
    return engine.close;
  });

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

  it('verifies a bundle with no registry in reach', async () => {
    expect(await verifyThrough()).toEqual([0, expect.stringContaining('passed in 1 of 1')]);
  });

  it.each(['build', 'create', 'start'])('is exit 2 when its disk is full at %s', async (kind) => {
    const [exit, reason] = await verifyThrough(at(kind, (call) => call.forward(fill())));
    expect(exit, reason).toBe(2);
  });

  it('is exit 2 when only the scenario meets the full disk', async () => {
    const before = `until ! echo x >/tmp/$((i += 1)); do sleep 0.05; done; ${FAIL}`;
    const [exit, reason] = await verifyThrough(at('start', afterwards(fill)), { before });
    expect([exit, reason]).toEqual([2, expect.stringContaining('no space left on device')]);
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

needing('unshare', 'a temporary folder that is mounted nosuid and nodev', () => {
  it("serves an ordinary user's sandbox, and stays read-only in it", async () => {
    const TMPDIR = folder();
    const mount = ['-rm', 'sh', '-ec', 'mount -t tmpfs -o nosuid,nodev tmpfs "$TMPDIR"; exec "$@"', 'sh'];
    const asUser = ['unshare', '--map-user=1000', '--map-group=1000', process.execPath];
    const runner = [
      join(PROJECT, 'test/support/runner-process.js'),
      JSON.stringify({ dist: join(PROJECT, 'dist'), kind: 'unshare' }),
    ];
    const child = execa('unshare', [...mount, ...asUser, ...runner], {
      ipc: true,
      env: { TMPDIR, FAULTCASE_CACHE_DIR: TMPDIR },
    });
    await child.sendMessage({ files: await nodeContext('unshare', `fs.writeFileSync('package.json', '')`) });
    const answer = await child.getOneMessage();
    child.disconnect();
    await child;
    expect(answer).toMatchObject({ records: [{ exit: 1, stderr: expect.stringContaining('EROFS') }] });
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
