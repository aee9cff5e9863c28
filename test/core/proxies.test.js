import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { sha256 } from '../../src/bundle/tree.ts';
import { stockTicket } from '../models/case.js';
import { run } from '../support/cli.js';
import { folder, freshPath, PROJECT } from '../support/files.js';
import { needing } from '../support/runners.js';
import { behindProxy } from '../support/web-proxy.js';

/** What an expression over one module of the build comes to, in a process with these variables. */
async function evaluate(module, expression, env) {
  const script = `import * as it from '${PROJECT}/dist/${module}.js'; console.log(await ${expression})`;
  return (await execa(process.execPath, ['--input-type=module', '-e', script], { env })).stdout;
}

it.each([
  ['goes through the proxy', 'api.invalid', {}, 'served', 1],
  ['does so where NO_PROXY names others', 'api.invalid', { NO_PROXY: 'pi.invalid, other.invalid' }, 'served', 1],
  ['keeps from it by NO_PROXY', 'api.invalid', { NO_PROXY: 'other.example, .invalid' }, 'fetch failed', 0],
  ['keeps from it by no_proxy=*', 'api.invalid', { no_proxy: '*' }, 'fetch failed', 0],
  ['to this machine keeps from it', 'localhost', {}, 'served', 0],
  ['names a proxy that is no URL', 'localhost', { HTTPS_PROXY: 'http://u:fake@[' }, 'HTTPS_PROXY is not a URL', 0],
])('a request %s', async (_, host, more, answer, count) => {
  const { env, port, tunnels } = await behindProxy(host, (_, response) => response.end('served'));
  const request = `it.fetchThroughProxy('https://${host}:${port}').then((each) => each.text(), (each) => each.message)`;
  expect([await evaluate('core/fetch', request, { ...env, ...more }), tunnels.length]).toEqual([answer, count]);
});

it.each([
  [{ username: 'user', password: 'fake' }, `GET Basic ${btoa('user:fake')} `],
  [
    { identitytoken: 'fake' },
    'POST undefined service=s&grant_type=refresh_token&refresh_token=fake&client_id=faultcase',
  ],
])("a registry's token service gets %j, through the proxy", async (login, asked) => {
  const { env } = await behindProxy('images.invalid', async (request, response) => {
    const { method, url, headers } = request;
    const isLogin = url.startsWith('/token') && `${method} ${headers.authorization} ${await text(request)}` === asked;
    if (isLogin) return response.end('{"access_token": "fake-token"}');
    if (headers.authorization === 'Bearer fake-token') return response.end('manifest');
    response.writeHead(401, { 'www-authenticate': 'Bearer realm="https://images.invalid/token",service="s"' }).end();
  });
  const find = `it.registryManifests('images.invalid/app', ${JSON.stringify(login)})('${sha256('manifest')}').then(String)`;
  expect(await evaluate('runner/docker/registry', find, env)).toBe('manifest');
});

it("the action's comment goes through the proxy", async () => {
  const calls = [];
  const { env } = await behindProxy('code.invalid', ({ method, url }, response) => {
    calls.push(`${method} ${url}`);
    response.end('[]');
  });
  const inputs = { REPORTS: folder(), PULL_REQUEST: '7', COMMENT_KEY: 'k', TOKEN: 'FAKE', GITHUB_REPOSITORY: 'o/r' };
  const settings = { env: { ...env, ...inputs, GITHUB_API_URL: 'https://code.invalid' } };
  const { stdout } = await execa(process.execPath, [`${PROJECT}/action/comment.mjs`], settings);
  expect([stdout, calls.at(-1)]).toEqual(['', 'POST /repos/o/r/issues/7/comments']);
});

needing('sandbox', '--adapter anthropic', () => {
  it('reaches the API through the proxy', async () => {
    const { env, tunnels } = await behindProxy('models.invalid', (_, response) => {
      const error = { type: 'authentication_error', message: 'Behind the proxy.' };
      response.writeHead(401, { 'content-type': 'application/json' }).end(JSON.stringify({ type: 'error', error }));
    });
    const api = { ANTHROPIC_BASE_URL: 'https://models.invalid', ANTHROPIC_API_KEY: 'sk-ant-FAKE-0000' };
    const args = [stockTicket(), '-o', freshPath(), '--adapter', 'anthropic', '--runner', 'sandbox', '--offline'];
    const { json } = await run(args, { env: { ...env, ...api } });
    expect([json.error.message, tunnels]).toEqual([
      expect.stringContaining('Behind the proxy.'),
      ['models.invalid:443'],
    ]);
  });
});
