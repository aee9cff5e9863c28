import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { NODE_TEST, repository, script, tests } from '../prove/support.js';
import { folder } from '../support/files.js';
import { connect } from './support.js';

const flags = ['--allow-host-commands'];
const TOUCH = script("require('fs').writeFileSync('ran', '')");
let root;
let server;

beforeAll(async () => {
  root = repository(
    { 'api/sum.js': 'exports.three = 2;', 'idle/a.test.js': tests({ merges: 't.skip()' }), 'reports/.keep': '' },
    { 'api/sum.js': 'exports.three = 3;', 'api/a.test.js': tests({ adds: "assert.equal(require('./sum').three, 3)" }) },
  );
  for (const link of ['away', 'reports/away']) symlinkSync(folder(), join(root, link));
  server = await connect(root, { flags });
});
afterAll(() => server.close());

it('is not offered for a setting, nor for the host runner', async () => {
  const cwd = folder({ 'faultcase.yaml': 'runner: host\n' });
  const { client, close } = await connect(cwd, { env: { FAULTCASE_ALLOW_HOST_COMMANDS: 'true' } });
  expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain('prove');
  await expect(client.callTool({ name: 'prove', arguments: { command: TOUCH } })).rejects.toThrow('prove');
  await close();
});

it('proves a change, with a report from the folder of the server', async () => {
  const command = [...NODE_TEST, '--test-reporter=junit', '--test-reporter-destination=r.xml'];
  expect(await server.call('prove', { command, folder: 'api', red: 'HEAD', results: ['api/r.xml'] })).toMatchObject({
    ...{ exit: 0, proven: true, executed: 1 },
    red: { caught: ['test > adds'] },
  });
});

it('says why not, with the end of the output', async () => {
  expect(await server.call('prove', { command: NODE_TEST, folder: 'idle' })).toMatchObject({
    exit: 1,
    output: expect.stringContaining('merges'),
    told: expect.stringMatching(/^NOT PROVEN .*1 skipped.*merges/s),
  });
});

it.each([
  [{ folder: '..' }, 'outside the folder'],
  [{ folder: 'away' }, 'outside the folder'],
  [{ folder: 'api/sum.js' }, 'is not a folder'],
  [{ results: ['../r.xml'] }, 'outside the folder'],
  [{ results: ['reports'] }, 'outside the folder'],
  [{ command: [''] }, 'has no name'],
  [{ command: ['a\0'] }, 'NUL'],
])('runs nothing, given %j', async (input, words) => {
  const { exit, told } = await server.call('prove', { command: TOUCH, ...input });
  expect([exit, told, existsSync(join(root, 'ran'))]).toEqual([2, expect.stringContaining(words), false]);
});

it('copies no repository that reaches outside its folder', async () => {
  const { call, close } = await connect(join(root, 'api'), { flags });
  expect((await call('prove', { command: NODE_TEST, red: 'HEAD' })).told).toContain('outside the folder');
  await close();
});
