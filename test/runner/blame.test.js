import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it, onTestFinished } from 'vitest';
import { isAbsentCommand } from '../../src/runner/docker/build.ts';
import { openSandboxRunner } from '../../src/runner/local/sandbox.ts';
import { verify } from '../support/cli.js';
import { realEngine } from '../support/engine-proxy.js';
import { editJson, write } from '../support/files.js';
import { loadImage } from '../support/images.js';
import { verifyUnprivileged } from '../support/processes.js';
import { LOCAL, needing, onBothRunners } from '../support/runners.js';
import { ABSENT_BASE, baseFor, FAIL, nodeBundle, ONE_RUN, shellBundle } from '../support/tiny-bundles.js';

const LIES = 'Cannot connect to the Docker daemon. Error: no space left on device. exec format error';
const once = (bundle, ...flags) => verify([bundle, '--runs', '1', ...flags]);

onBothRunners('a scenario that plays at being the engine', (runner) => {
  it.each([1, 2, 125, 137])('is exit 1 when it exits %i', async (code) => {
    const bundle = await nodeBundle(runner, { before: `console.error('${LIES}'); process.exit(${code})` });
    expect(await once(bundle, '--runner', runner)).toMatchObject({
      exit: 1,
      json: { result: 'FAILED_PRE', pre: [{ exit: code }] },
    });
  });

  it('is exit 1 when it hangs', async () => {
    const { exit, json } = await once(
      await nodeBundle(runner, { before: 'for (;;);' }),
      '--runner',
      runner,
      '--timeout',
      '300ms',
    );
    expect([exit, json.reason]).toEqual([1, expect.stringContaining('(--timeout)')]);
  });
});

needing('docker', 'a bundle with a Dockerfile of its own', () => {
  it.each([
    ['a step fails', `RUN echo '${LIES}' && exit 125`, 'does not build'],
    ['it does not parse', 'NONSENSE', 'does not build'],
    ['its command is absent', 'CMD ["/absent"]', 'its command cannot start'],
    ['its user is absent', 'USER absent', 'USER absent is not an ordinary user'],
    ['its user is root by another name', 'RUN echo toor:x:0:0::/:/bin/sh >>/etc/passwd\nUSER toor', 'USER toor is not'],
  ])('is exit 1 when %s', async (_, steps, reason) => {
    const { exit, json } = await once(await shellBundle({ steps }));
    expect([exit, json.reason]).toEqual([1, expect.stringContaining(reason)]);
  });

  it('is exit 1 when the patch breaks the build', async () => {
    const bundle = await shellBundle({ steps: `RUN grep broken /repro/app/state || { echo '${LIES}'; exit 137; }` });
    expect(await once(bundle)).toMatchObject({ exit: 1, json: { result: 'FAILED_POST' } });
  });

  it.each([
    ['root', 1000],
    ['nobody', 65534],
  ])('runs USER %s as %i', async (user, uid) => {
    const bundle = await shellBundle({ steps: `USER ${user}`, before: `[ $(id -u) = ${uid} ] || exit 9; ${FAIL}` });
    expect(await verify([bundle, ...ONE_RUN])).toMatchObject({ exit: 0 });
  });

  it('verifies when it closes its output early', async () => {
    const bundle = await shellBundle({ before: `exec >&- 2>&-; sleep 1; ${FAIL}` });
    expect(await verify([bundle, ...ONE_RUN])).toMatchObject({ exit: 0 });
  });

  it('is exit 2 in the sandbox', async () => {
    expect(await once(await shellBundle(), '--runner', LOCAL)).toMatchObject({ exit: 2 });
  });
});

needing('docker', 'the base image', () => {
  it('can be substituted with no pull, and the verdict names the substitute', async () => {
    const base = await baseFor('docker');
    const bundle = await shellBundle({ base: ABSENT_BASE });
    expect(await once(bundle, '--offline', '--base-image', base)).toMatchObject({ exit: 0, json: { image: base } });
  });

  it.each(['', 'RUN true'])('is exit 2 when the engine may not start its shell (%s)', async (steps) => {
    const { docker } = await realEngine();
    const tag = `faultcase-test-damaged:${randomUUID()}`;
    await loadImage(docker, tag, (await docker.version()).Arch, { 'bin/sh/damaged': tag });
    onTestFinished(() => docker.getImage(tag).remove());
    expect(await once(await shellBundle({ steps }), '--base-image', tag)).toMatchObject({ exit: 2 });
  });

  it('is exit 2 when the engine cannot execute it, or has it only for another platform', async () => {
    const { docker } = await realEngine();
    const tag = `faultcase-test-foreign:${randomUUID()}`;
    // The start of a program for no processor at all, so that no emulator takes it.
    await loadImage(docker, tag, 's390x', { 'bin/sh': Buffer.from('\x7fELF'.padEnd(128, '\0')) });
    onTestFinished(() => docker.getImage(tag).remove());
    const bundle = await shellBundle();
    const foreign = await once(bundle, '--base-image', tag);
    expect([foreign.exit, foreign.json.reason]).toEqual([2, expect.stringMatching(/linux\/s390x.*cannot execute it/)]);
    const other = await once(bundle, '--platform', 'linux/s390x', '--offline');
    expect([other.exit, other.json.reason]).toEqual([2, expect.stringContaining('not linux/s390x')]);
  });
});

onBothRunners('a bundle', (runner) => {
  it('is exit 2 when its archives are for another platform', async () => {
    const foreign = editJson((manifest) => Object.assign(manifest, { platforms: ['linux/s390x'] }));
    const { exit, json } = await once(write(await nodeBundle(runner), { 'bundle.json': foreign }), '--runner', runner);
    expect([exit, json.reason]).toEqual([2, expect.stringContaining('archives for linux/s390x')]);
  });
});

for (const runner of ['docker', 'host']) {
  needing(runner, 'a read-only bundle', () => {
    it('verifies, and says that the verdict was not saved', async () => {
      const bundle = await nodeBundle(runner);
      await execa('chmod', ['-R', 'a-w', bundle]);
      onTestFinished(() => execa('chmod', ['-R', 'u+w', bundle]));
      const { exit, stderr } = await verifyUnprivileged([bundle, '--runs', '1', '--runner', runner]);
      expect([exit, existsSync(join(bundle, 'fix/verification.json'))]).toEqual([0, false]);
      expect(stderr).toContain('not saved');
    });
  });
}

for (const runner of ['sandbox', 'host']) {
  needing(runner, "a bundle for another Node than this machine's", () => {
    it('is exit 2, and names both', async () => {
      const { exit, json } = await once(await nodeBundle(runner, { version: '16.20.2' }), '--runner', runner);
      expect([exit, json.reason]).toEqual([
        2,
        `The bundle needs Node 16, and the ${runner} runner has Node ${process.versions.node}.`,
      ]);
    });
  });
}

describe.runIf(process.platform === 'linux')('a sandbox that cannot start', () => {
  it('is an infrastructure error that says why of each way', async () => {
    const absent = { name: 'absent', wrap: () => ['/nonexistent/bwrap'] };
    const refused = { name: 'refused', wrap: () => ['sh', '-c', 'echo Operation not permitted >&2; exit 1'] };
    await expect(openSandboxRunner({}, [absent, refused])).rejects.toMatchObject({
      kind: 'infrastructure',
      message: 'The sandbox cannot start: absent is not installed; refused failed: Operation not permitted.',
    });
  });
});

it("knows crun's words for a command that is absent", () => {
  expect(isAbsentCommand('crun: executable file `absent` not found in $PATH: No such file or directory')).toBe(true);
});
