import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { patchOf, quick, REPORT, REPORT_FIX } from '../capture/support.js';
import { folder, read, write } from '../support/files.js';
import { connect } from './support.js';

const TOUCH = ['node', '-e', "require('fs').writeFileSync(process.env.MARK, '')"];
let root;
let server;

beforeAll(async () => {
  root = join(folder({ 'package.json': {}, 'beside/secret.txt': '' }), 'served');
  write(join(root, 'shop'), { ...REPORT, 'package.json': {} });
  write(root, { 'fix.patch': read(patchOf(join(root, 'shop'), REPORT_FIX)) });
  server = await connect(root, { flags: ['--allow-host-commands', ...quick()] });
});
afterAll(() => server.close());

it('is not offered unless the server allows it', async () => {
  const { client, close } = await connect(root);
  expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain('capture');
  await close();
});

it('captures in a folder, with paths from that of the server', async () => {
  const given = { command: ['node', 'report.js'], folder: 'shop', out: 'bundle', patch: 'fix.patch' };
  expect(await server.call('capture', { ...given, expect: { contains: ['2: nobody'] } })).toMatchObject({
    exit: 0,
    result: 'VERIFIED',
  });
  expect(read(root, 'bundle/repro/app/report.js')).toBe(REPORT['report.js']);
});

it.each([{ out: '../out' }, { include: ['../../beside'] }, { patch: '../package.json' }, { folder: '.' }])(
  'runs nothing where %j leads outside',
  async (given) => {
    const mark = join(root, 'ran');
    const call = { command: TOUCH, folder: 'shop', out: 'out', env: [`MARK=${mark}`], ...given };
    expect([(await server.call('capture', call)).told, existsSync(mark)]).toEqual([
      expect.stringContaining('outside the folder'),
      false,
    ]);
  },
);
