import { delimiter } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { faultcase, NO_ENGINE } from './support/cli.js';
import { at, realEngine, withProxy } from './support/engine-proxy.js';
import { folder, freshPath, PROJECT, read } from './support/files.js';
import { needing, works } from './support/runners.js';
import { baseFor } from './support/tiny-bundles.js';

const NEWER_NODES = process.env.NEWER_NODES?.split(' ') ?? [];

it('doctor says how to mend a runner that does not work', async () => {
  const { exit, json } = await faultcase(['doctor', '--json'], { env: NO_ENGINE });
  expect(json.runners).toMatchObject([
    { name: 'docker', works: false, hint: expect.stringContaining('Start Docker') },
    { name: 'sandbox', works: works.sandbox },
    { name: 'host', works: true },
  ]);
  expect(json.runners[1].hint).toContain(works.sandbox ? '--runner sandbox' : '--runner docker');
  expect(exit).toBe(works.sandbox ? 0 : 2);
});

needing('sandbox', 'doctor', () => {
  it('finds no local runner working where the cache cannot take an install', async () => {
    const env = { ...NO_ENGINE, FAULTCASE_CACHE_DIR: folder({ installed: 'a file' }) };
    const { exit, json } = await faultcase(['doctor', '--json'], { env });
    expect([exit, json.runners.map((each) => each.works)]).toEqual([2, [false, false, false]]);
  });
});

needing('docker', 'doctor', () => {
  const onDocker = (intercept) =>
    withProxy(intercept, async (proxy) => {
      const { json } = await faultcase(['doctor', '--json', '--base-image', await baseFor('docker')], {
        env: proxy.env,
      });
      return { ...json.runners[0], proxy };
    });

  it('builds and runs each time, and keeps no image', async () => {
    const { works, proxy } = await onDocker();
    expect([works, proxy.count('build'), proxy.count('start'), proxy.count('tag')]).toEqual([true, 1, 1, 0]);
    const tag = new URL(proxy.calls.find(({ kind }) => kind === 'build').url, 'http://engine').searchParams.get('t');
    await expect((await realEngine()).docker.getImage(tag).inspect()).rejects.toMatchObject({ statusCode: 404 });
  });

  it.each(['build', 'start'])('is red where the engine answers and fails to %s', async (kind) => {
    const health = await onDocker(at(kind, (call) => call.answer(500, { message: 'injected' })));
    expect(health).toMatchObject({ works: false, detail: expect.stringContaining('injected') });
  });
});

describe.skipIf(NEWER_NODES.length === 0)('[newer nodes] with no engine', () => {
  it.each(NEWER_NODES)('the demo verifies on the Node in %s, with a pinned image', async (bin) => {
    const out = freshPath();
    const env = { ...NO_ENGINE, PATH: bin + delimiter + process.env.PATH };
    const { stdout } = await execa(`${bin}/node`, [`${PROJECT}/bin/faultcase.js`, 'demo', '-o', out, '--json'], {
      env,
    });
    expect(JSON.parse(stdout).result).toBe('VERIFIED');
    expect(read(out, 'repro/Dockerfile')).toMatch(/^FROM node:26\S+@sha256:/m);
  });
});
