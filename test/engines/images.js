import { randomUUID } from 'node:crypto';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { isPinned } from '../../src/bundle/dockerfile.ts';
import { connectEngine } from '../../src/runner/docker/engine.ts';
import { folder, freshPath, PROJECT, read } from '../support/files.js';
import { loadImage } from '../support/images.js';
import { programs } from '../support/own-engine.js';
import { LOGIN, startRegistry } from '../support/registry.js';
import { ABSENT_BASE, FAIL, ONE_RUN, shellBundle } from '../support/tiny-bundles.js';

export const NATIVE = process.arch === 'x64' ? 'amd64' : 'arm64';
export const FOREIGN = NATIVE === 'amd64' ? 'arm64' : 'amd64';

/** For an engine that nothing else uses. What `beside` gives runs a command on that engine's loopback. */
export function imageTests(beside) {
  let [open, locked, docker] = [];
  beforeAll(async () => {
    [open, locked] = [await startRegistry(beside()), await startRegistry(beside(), { locked: true })];
    docker = (await connectEngine()).docker;
  });
  afterAll(() => {
    for (const registry of [open, locked]) registry.close();
  });

  const publish = (registry) => registry.publish(randomUUID(), [NATIVE, FOREIGN]);
  const faultcase = async ([command, ...args], { env } = {}) => {
    const [program, ...rest] = [
      ...beside(),
      process.execPath,
      join(PROJECT, 'bin/faultcase.js'),
      command,
      '--json',
      ...args,
    ];
    const settings = {
      cwd: folder({ 'check.sh': 'echo "the total is wrong" >&2; exit 1' }),
      env: { DOCKER_CONFIG: folder(), ...env },
      reject: false,
    };
    const { exitCode, stdout, stderr } = await execa(program, rest, settings);
    return { exit: exitCode, json: JSON.parse(stdout), stderr };
  };
  /** What the image that a bundle ran on says that it is for. Else why it did not run. */
  const ranOn = async (base, flags = [], env = undefined) => {
    const given = isPinned(base) ? [] : ['--base-image', base];
    const bundle = await shellBundle({
      base: isPinned(base) ? base : ABSENT_BASE,
      before: `read is </architecture; echo $is; ${FAIL}`,
    });
    const { exit, json } = await faultcase(['replay', bundle, '--runner', 'docker', ...given, ...flags], { env });
    return exit === 0 ? json.run.stdout.trim() : `exit ${exit}: ${json.reason ?? json.error.message}`;
  };
  /** The image that a capture pins for a tag. Else why it pins none. */
  const pinnedFor = async (tag, flags = [], env = undefined) => {
    const out = freshPath();
    const command = ['--', 'sh', 'check.sh'];
    const { json } = await faultcase(['capture', '-o', out, '--base-image', tag, '--runs', '1', ...flags, ...command], {
      env,
    });
    return json.error?.message ?? (json.reproduced && /^FROM (.*)/m.exec(read(out, 'repro/Dockerfile'))[1]);
  };
  const FOR_FOREIGN = ['--platform', `linux/${FOREIGN}`];

  it('pins a tag by the digest that serves every platform, and again with --offline', async () => {
    const { tag, pinned } = await publish(open);
    expect(await pinnedFor(tag)).toBe(pinned);
    const other = await publish(open);
    for (const name of [other.pinned, other.tag]) await execa('docker', ['pull', name]);
    expect(await pinnedFor(other.tag, ['--offline'])).toBe(other.pinned);
  });

  it.each([
    ['the other first', [FOREIGN, NATIVE]],
    ['its own first', [NATIVE, FOREIGN]],
  ])('runs one pinned image on two platforms, %s, and then both with no registry', async (_, order) => {
    const { pinned } = await publish(open);
    for (const flags of [[], ['--offline']]) {
      for (const wanted of order)
        expect(await ranOn(pinned, wanted === NATIVE ? flags : [...flags, ...FOR_FOREIGN])).toBe(wanted);
    }
  });

  it("takes its own platform's image after the user has pulled the other's", async () => {
    const { pinned } = await publish(open);
    await execa('docker', ['pull', ...FOR_FOREIGN, pinned]);
    expect([await ranOn(pinned), await ranOn(pinned, FOR_FOREIGN)]).toEqual([NATIVE, FOREIGN]);
  });

  it('runs an image that has only the other platform when asked to, and refuses a platform that it lacks', async () => {
    const { pinned } = await open.publish(randomUUID(), [FOREIGN]);
    expect(await ranOn(pinned, FOR_FOREIGN)).toBe(FOREIGN);
    expect(await ranOn(pinned, ['--platform', 'linux/s390x'])).toMatch(/^exit 2: .*s390x/);
  });

  it("leaves a tag on the user's image, through a look-up and a run on the other platform", async () => {
    const [{ tag }, mine] = [await publish(open), await publish(open)];
    const idOf = async () => (await docker.getImage(tag).inspect()).Id;
    await execa('docker', ['pull', tag]);
    expect([await ranOn(tag, FOR_FOREIGN), await ranOn(tag)]).toEqual([FOREIGN, NATIVE]);
    await execa('docker', ['pull', mine.tag]);
    await execa('docker', ['tag', mine.tag, tag]);
    const before = await idOf();
    await pinnedFor(tag);
    expect(await idOf()).toBe(before);
  });

  it("runs the other platform's image that the engine has, by a tag of the user's or its id, with no pull", async () => {
    const [{ tag }, own] = [await publish(open), `own-${randomUUID()}:1`];
    await execa('docker', ['pull', ...FOR_FOREIGN, tag]);
    await execa('docker', ['tag', tag, own]);
    const { Id } = await docker.getImage(own).inspect();
    expect(await ranOn(own, ['--offline'])).toBe(FOREIGN);
    for (const name of [own, Id]) expect(await ranOn(name, ['--offline', ...FOR_FOREIGN])).toBe(FOREIGN);
  });

  it('decides nothing by a timeout on the other platform', async () => {
    const bundle = await shellBundle({ base: (await publish(open)).pinned, before: 'while :; do :; done' });
    const { exit, json } = await faultcase(['verify', bundle, ...ONE_RUN, ...FOR_FOREIGN, '--timeout', '0.3']);
    expect([exit, json.reason]).toEqual([2, expect.stringContaining('on an emulator')]);
  });

  const stored = (host) => {
    const auth = btoa(`${LOGIN.username}:${LOGIN.password}`);
    return { DOCKER_CONFIG: folder({ 'config.json': { auths: { [host]: { auth } } } }) };
  };
  const inHelper = (host) => {
    const answer = JSON.stringify({ Username: LOGIN.username, Secret: LOGIN.password });
    const helper = `#!/bin/sh\n[ "$1 $(cat)" = 'get ${host}' ] && echo '${answer}'`;
    const config = folder({ 'config.json': { credsStore: 'fake' }, 'docker-credential-fake': helper });
    chmodSync(join(config, 'docker-credential-fake'), 0o755);
    return { DOCKER_CONFIG: config, PATH: `${config}:${process.env.PATH}` };
  };

  it('says that a private image needs a login', async () => {
    const { tag, pinned } = await publish(locked);
    const refused = /unauthorized|no basic auth|authentication required/i;
    expect(await pinnedFor(tag)).toMatch(refused);
    expect(await ranOn(pinned)).toMatch(refused);
  });

  it.each([
    ["Docker's settings", stored],
    ['a credential helper', inHelper],
  ])('looks up, pulls and proves a private image with the login in %s', async (_, loginAt) => {
    const [{ tag, pinned }, env] = [await publish(locked), loginAt(locked.host)];
    expect(await pinnedFor(tag, [], env)).toBe(pinned);
    const other = (await publish(locked)).pinned;
    expect(await ranOn(other, FOR_FOREIGN, env)).toBe(FOREIGN);
    const bundle = await shellBundle({ base: other });
    const { json } = await faultcase(['pack', bundle, '-o', `${freshPath()}.tar`, ...FOR_FOREIGN], { env });
    expect(json.images).toEqual([{ reference: other, platform: `linux/${FOREIGN}`, proven: true }]);
  });

  it('shows what a failed build printed', async () => {
    const bundle = await shellBundle({ base: (await publish(open)).pinned, steps: 'RUN echo $((6 * 7))nd; exit 3' });
    const { exit, json } = await faultcase(['verify', bundle, ...ONE_RUN]);
    expect([exit, json.reason]).toEqual([1, expect.stringMatching(/does not build.*42nd/s)]);
  });

  it("`clean` removes every layer that we built, and never a base of the user's that has only an id", async () => {
    const ids = async () => (await docker.listImages({ all: true })).map(({ Id }) => Id).sort();
    const clean = async () => (await faultcase(['clean'], { env: { FAULTCASE_CACHE_DIR: folder() } })).json.images;
    const { pinned } = await publish(open);
    await execa('docker', ['pull', pinned]);
    const before = await ids();
    await loadImage(docker, undefined, NATIVE, { ...(await programs('sh', 'true')), new: randomUUID() });
    const id = (await ids()).find((each) => !before.includes(each));
    await clean();
    const usersOwn = await ids();

    const verify = async (steps, ...flags) =>
      (await faultcase(['verify', await shellBundle({ base: pinned, steps }), '--runs', '1', ...flags])).json.result;
    expect(await verify('RUN true\nENV A=1')).toBe('VERIFIED');
    expect(await verify('RUN true\nENV A=2', '--base-image', id)).toBe('VERIFIED');
    expect(await verify('ENV A=3\nRUN exit 1')).toBe('FAILED_PRE');
    const { removed, left } = await clean();
    expect([removed.length >= 5, left]).toEqual([true, []]);
    expect(await ids()).toEqual(usersOwn);
    await docker.pruneImages();
    expect(await ids()).toContain(id);
  });
}
