import { randomUUID } from 'node:crypto';
import { chmodSync, readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it, onTestFinished } from 'vitest';
import { isAbandoned, ownerMark } from '../../src/core/owner.ts';
import { makeScratch } from '../../src/core/scratch.ts';
import { temporaryTag } from '../../src/runner/docker/sweep.ts';
import { start, verify } from '../support/cli.js';
import { afterwards, at, realEngine, withProxy } from '../support/engine-proxy.js';
import { folder } from '../support/files.js';
import { eventually, processesWith } from '../support/processes.js';
import { needing, onBothRunners } from '../support/runners.js';
import { baseFor, nodeBundle, ONE_RUN, SLOW, shellBundle } from '../support/tiny-bundles.js';

/** The mark of a process that has ended. */
async function deadOwner() {
  const child = execa(process.execPath, ['--version']);
  await child;
  return ownerMark().replace(/\d+$/, child.pid);
}

/** Starts a verification, and resolves once its scenario is running. */
async function startHanging(runner) {
  const mark = randomUUID();
  const TMPDIR = folder();
  const bundle = await nodeBundle(runner, { before: `cp.spawnSync('sh', ['-c', 'sleep 200; : ${mark}'])` });
  const child = start('faultcase-verify', [bundle, ...ONE_RUN, '--runner', runner], { env: { TMPDIR } });
  onTestFinished(() => child.kill());
  await eventually(() => expect(processesWith(mark)).not.toEqual([]));
  return { child, mark, TMPDIR };
}

needing('docker', 'Ctrl-C', () => {
  it.each(['create', 'attach', 'start', 'wait'])('leaves nothing when it comes during %s', async (kind) => {
    const [bundle, TMPDIR] = [await shellBundle({ before: SLOW }), folder()];
    let child;
    const interrupt = at(
      kind,
      afterwards(() => child.kill('SIGINT')),
      { once: true },
    );
    await withProxy(interrupt, async (proxy) => {
      child = start('faultcase-verify', [bundle, '--runs', '2'], { env: { ...proxy.env, TMPDIR } });
      expect((await child).exitCode).toBe(130);
      expect([await proxy.leftovers(), readdirSync(TMPDIR)]).toEqual([[], []]);
    });
  });

  it('ends a build', async () => {
    const mark = randomUUID();
    const { docker } = await realEngine();
    const building = async () =>
      (await docker.listContainers({ all: true })).filter(({ Command }) => Command.includes(mark));
    const child = start('faultcase-verify', [await shellBundle({ steps: `RUN sleep 200; : ${mark}` })]);
    await eventually(async () => expect(await building()).toMatchObject([{ State: 'running' }]));
    child.kill('SIGINT');
    expect((await child).exitCode).toBe(130);
    await eventually(async () => expect(await building()).toEqual([]));
  });
});

for (const runner of ['sandbox', 'host']) {
  needing(runner, 'an interruption', () => {
    it.each([
      ['SIGINT', 130],
      ['SIGTERM', 143],
    ])('by %s leaves no process and no file', async (signal, exit) => {
      const { child, mark, TMPDIR } = await startHanging(runner);
      child.kill(signal);
      expect([(await child).exitCode, readdirSync(TMPDIR)]).toEqual([exit, []]);
      await eventually(() => expect(processesWith(mark)).toEqual([]));
    });
  });
}

needing('docker', 'the sweep', () => {
  it('removes the container and the files that kill -9 left', async () => {
    const [bundle, TMPDIR] = [await shellBundle({ before: SLOW }), folder()];
    await withProxy(undefined, async (proxy) => {
      const child = start('faultcase-verify', [bundle, ...ONE_RUN], { env: { ...proxy.env, TMPDIR } });
      await eventually(async () => expect(await proxy.leftovers()).toMatchObject([{ State: 'running' }]));
      child.kill('SIGKILL');
      await child;
      expect(readdirSync(TMPDIR)).not.toEqual([]);
      expect(await verify([await shellBundle(), ...ONE_RUN], { env: { TMPDIR } })).toMatchObject({ exit: 0 });
      expect(readdirSync(TMPDIR)).toEqual([]);
      // Another test's sweep may have got there first, and still be at it.
      await eventually(async () => expect(await proxy.leftovers()).toEqual([]));
    });
  });

  it('takes what is abandoned or expired, and leaves what may be in use', async () => {
    const { docker } = await realEngine();
    const Image = await baseFor('docker');
    const container = (owner, expires) =>
      docker.createContainer({
        Image,
        Cmd: ['true'],
        Labels: { 'dev.faultcase.owner': owner, 'dev.faultcase.expires': `${expires}` },
      });
    const later = Date.now() + 3_600_000;
    const kept = [await container(ownerMark(), later), await container('00000000-1', later)];
    const taken = [await container('00000000-1', 1), await container(await deadOwner(), later)];
    // An image of the test's own, so that taking a tag away never deletes the shared base.
    const { Id } = await kept[0].commit();
    kept.push(await tagged(docker, Id, temporaryTag()));
    taken.push(await tagged(docker, Id, temporaryTag().replace(ownerMark(), await deadOwner())));
    onTestFinished(() => Promise.allSettled([...kept, ...taken].map((each) => each.remove())));

    expect(await verify([await shellBundle(), ...ONE_RUN])).toMatchObject({ exit: 0 });
    const exist = (all) => Promise.all(all.map((each) => each.inspect().then(Boolean, () => false)));
    await eventually(async () => expect(await exist(taken)).toEqual([false, false, false]));
    expect(await exist(kept)).toEqual([true, true, true]);
  });
});

async function tagged(docker, id, name) {
  const [repo, tag] = name.split(':');
  await docker.getImage(id).tag({ repo, tag });
  return docker.getImage(name);
}

needing('sandbox', 'the sandbox', () => {
  it('dies with a verifier that is killed, whose files the next one sweeps', async () => {
    const { child, mark, TMPDIR } = await startHanging('sandbox');
    child.kill('SIGKILL');
    await child;
    await eventually(() => expect(processesWith(mark)).toEqual([]));
    expect(readdirSync(TMPDIR)).not.toEqual([]);
    const next = await verify([await nodeBundle('sandbox'), ...ONE_RUN, '--runner', 'sandbox'], { env: { TMPDIR } });
    expect([next.exit, readdirSync(TMPDIR)]).toEqual([0, []]);
  });

  it('is exit 2 when it is killed from outside, and again on its retry', async () => {
    const { child, mark, TMPDIR } = await startHanging('sandbox');
    const killed = [];
    while (killed.length < 2) {
      const outermost = await eventually(() => {
        const found = processesWith(TMPDIR).find(({ pid, parent }) => parent === child.pid && !killed.includes(pid));
        expect(found).toBeDefined();
        return found.pid;
      });
      process.kill(outermost, 'SIGKILL');
      killed.push(outermost);
    }
    expect((await child).exitCode).toBe(2);
    await eventually(() => expect(processesWith(mark)).toEqual([]));
  });
});

onBothRunners('two verifications at once', (runner) => {
  it('each get their own verdict, while a third is left running', async () => {
    const { child, mark, TMPDIR } = await startHanging(runner);
    const running = processesWith(mark);
    // New to every cache, so that they build and install side by side.
    const bundle = await nodeBundle(runner, { after: `/* ${randomUUID()} */` });
    const env = { TMPDIR, FAULTCASE_CACHE_DIR: folder() };
    const unfixed = await nodeBundle(runner, { after: 'process.exit(1)' });
    const all = [bundle, bundle, unfixed].map((each) => verify([each, '--runs', '1', '--runner', runner], { env }));
    expect((await Promise.all(all)).map(({ json }) => json.result)).toEqual(['VERIFIED', 'VERIFIED', 'FAILED_POST']);
    expect(processesWith(mark)).toEqual(running);
    child.kill('SIGINT');
    expect((await child).exitCode).toBe(130);
  });
});

describe('a scratch folder', () => {
  it('is swept only when its owner is known to be gone', async () => {
    const dead = await deadOwner();
    const marks = [ownerMark(), dead.replace(/^\w+/, '00000000'), ownerMark().replace(/\d+$/, '0')];
    expect([dead, ...marks].map(isAbandoned)).toEqual([true, false, false, false]);
    const kept = marks.map((mark) => `.faultcase-${mark}-abc`);
    const abandoned = `.faultcase-${dead}-abc`;
    const parent = folder(Object.fromEntries([...kept, abandoned].map((name) => [`${name}/locked/file`, ''])));
    chmodSync(`${parent}/${abandoned}/locked`, 0);
    const made = basename(await makeScratch(parent));
    expect(readdirSync(parent).sort()).toEqual([...kept, made].sort());
  });
});
