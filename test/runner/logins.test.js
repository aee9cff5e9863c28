import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterEach, expect, it, vi } from 'vitest';
import { node } from '../../src/ecosystem/node/node.ts';
import { chooseBaseImage } from '../../src/pipeline/ticket/draft/base-image.ts';
import { findLogin } from '../../src/runner/docker/login.ts';
import { HUB, repositoryOf } from '../../src/runner/docker/repository.ts';
import { verify } from '../support/cli.js';
import { at, withProxy } from '../support/engine-proxy.js';
import { file, folder } from '../support/files.js';
import { holds } from '../support/property.js';
import { needing } from '../support/runners.js';
import { ABSENT_BASE, shellBundle } from '../support/tiny-bundles.js';

const entry = (pair) => ({ auth: Buffer.from(pair).toString('base64') });
const HELPER = `#!/bin/sh
case $(cat) in
  held.example) echo '{"Username": "held", "Secret": "fake-secret"}' ;;
  token.example) echo '{"Username": "<token>", "Secret": "fake-token"}' ;;
  broken.example) echo 'fake-secret' && exit 3 ;;
  *) echo 'credentials not found in native keychain' && exit 1 ;;
esac`;

afterEach(() => vi.unstubAllEnvs());

async function find(image, config, isPodman = false) {
  const home = folder({ 'config.json': config, 'docker-credential-fake': HELPER });
  chmodSync(join(home, 'docker-credential-fake'), 0o755);
  vi.stubEnv('DOCKER_CONFIG', home);
  vi.stubEnv('PATH', `${home}:${process.env.PATH}`);
  const notices = [];
  const login = await findLogin(repositoryOf(image), isPodman, { onProgress: ({ message }) => notices.push(message) });
  return { login, notices };
}

it.each([
  ['node:20', 'hub'],
  ['docker.io/team/app', 'hub'],
  ['images.example/app', 'host'],
  ['images.example/team/app:1', 'team'],
  ['images.example/teams/app', 'host'],
  ['images.example:8443/app', 'port'],
  ['images.example.other/app', undefined],
  ['other.example/images.example/app', undefined],
])('%s gets the login of %s, and no other', async (image, username) => {
  const auths = {
    [`https://${HUB}/v1/`]: entry('hub:fake'),
    'images.example': entry('host:fake'),
    'images.example/team': entry('team:fake'),
    'https://images.example:8443/v2/': entry('port:fake'),
  };
  expect((await find(image, { auths })).login?.username).toBe(username);
});

it('reads any password', () =>
  holds(fc.string({ minLength: 1, unit: 'grapheme' }), async (password) => {
    const { login } = await find('a.example/b', { auths: { 'a.example': entry(`user:${password}`) } });
    expect(login).toEqual({ serveraddress: 'a.example', username: 'user', password });
  }));

it.each([
  ['held.example', { credsStore: 'fake' }, { username: 'held', password: 'fake-secret' }, []],
  [
    'token.example',
    { credsStore: 'absent', credHelpers: { 'token.example': 'fake' } },
    { identitytoken: 'fake-token' },
    [],
  ],
  ['other.example', { credsStore: 'fake', auths: { 'other.example': {} } }, undefined, []],
  ['broken.example', { credsStore: 'fake' }, undefined, ['exited 3 with no login, so none is sent to broken.example.']],
  ['held.example', { credsStore: 'absent' }, undefined, ['is not installed, so none is sent to held.example.']],
])('asks a helper for %s, with %j', async (host, config, expected, said) => {
  const { login, notices } = await find(`${host}/app`, config);
  expect(login).toEqual(expected && { serveraddress: host, ...expected });
  expect(notices.map((text) => text.replace(/^docker-credential-\w+ /, ''))).toEqual(said);
});

it("takes DOCKER_AUTH_CONFIG first, and then, on Podman, Podman's own file", async () => {
  const of = (user) => ({ auths: { 'a.example': entry(`${user}:fake`) } });
  const userOn = async (isPodman) => (await find('a.example/b', of('docker'), isPodman)).login.username;
  vi.stubEnv('REGISTRY_AUTH_FILE', file('auth.json', of('podman')));
  expect([await userOn(false), await userOn(true)]).toEqual(['docker', 'podman']);
  vi.stubEnv('DOCKER_AUTH_CONFIG', JSON.stringify(of('variable')));
  expect(await userOn(true)).toBe('variable');
});

it('reads settings as PowerShell saves them, and quotes nothing of damaged ones', async () => {
  const text = JSON.stringify({ auths: { 'a.example': entry('user:fake') } });
  expect((await find('a.example/b', Buffer.from(`\ufeff${text}\r\n`, 'utf16le'))).login.password).toBe('fake');
  await expect(find('a.example/b', '{"auths": fake-password}')).rejects.toThrow(/cannot be read: it is not JSON$/);
});

needing('docker', 'a pull', () => {
  it('names in full the registry whose login it carries', () =>
    withProxy(
      at('pull', (call) => call.answer(500)),
      async ({ env, calls }) => {
        await verify([await shellBundle({ base: ABSENT_BASE })], { env });
        expect(calls.find(({ kind }) => kind === 'pull').url).toContain(
          'fromImage=docker.io%2Flibrary%2Ffaultcase-absent',
        );
      },
    ));
});

needing('docker', 'a look-up that the registry refuses', () => {
  it('is named where another version is then taken', async () => {
    const limited = at('look up', (call) => call.answer(429, { message: 'toomanyrequests' }));
    const notices = [];
    await withProxy(limited, ({ env }) => {
      vi.stubEnv('DOCKER_HOST', env.DOCKER_HOST);
      return chooseBaseImage(node, '16.1.0', { onProgress: ({ message }) => notices.push(message) });
    });
    expect(notices).toEqual([expect.stringMatching(/^No image of Node 16.1.0 .* names node:16.*toomanyrequests/)]);
  });
});
