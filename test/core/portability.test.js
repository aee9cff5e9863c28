// What differs on macOS and Windows, as far as Linux can play it.
import { lstatSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { makeLink } from '../../src/core/paths.ts';
import { findProgram, inheritedVariables } from '../../src/core/programs.ts';
import { withScratch } from '../../src/core/scratch.ts';
import { quoteForUser } from '../../src/core/shell.ts';
import { fromWindows, relocator } from '../../src/pipeline/capture/relocate.ts';
import { descendantsOf } from '../../src/runner/local/descendants.ts';
import { startGroup } from '../../src/runner/local/group.ts';
import { folder, freshPath, read } from '../support/files.js';
import { eventually } from '../support/processes.js';

it('a scratch folder has its real path, where the temporary folder is behind a link', async () => {
  const link = freshPath();
  symlinkSync(folder(), link);
  await withScratch(async (dir) => expect(dir).toBe(realpathSync(dir)), link);
});

it("on Windows, npm is npm.cmd on a quoted Path, and not the shell's script beside it", () => {
  const tools = folder({ npm: '', 'npm.cmd': '', 'node/a': '' });
  const env = { Path: `/nowhere;"${tools}"`, PATHEXT: '.EXE;.CMD' };
  const found = ['npm', 'npm.cmd', 'node'].map((word) => findProgram(word, folder(), env, 'win32'));
  expect(found).toEqual([join(tools, 'npm.cmd'), join(tools, 'npm.cmd'), undefined]);
  expect(findProgram('npm', '.', { PATH: `/nowhere:${tools}` }, 'darwin')).toBe(join(tools, 'npm'));
});

it('on Windows, a link to a file is a copy', async () => {
  const root = folder({ 'lib/a': 'text' });
  await makeLink('../lib/a', join(root, 'bin/a'), 'win32');
  await makeLink('../lib', join(root, 'bin/lib'), 'win32');
  expect([lstatSync(join(root, 'bin/a')).isFile(), read(root, 'bin/lib/a')]).toEqual([true, 'text']);
});

it('without /proc, ps finds a descendant that left the group', async () => {
  const group = await startGroup(['sh', '-c', 'sh -c "setsid sleep 60 & wait" & wait'], { env: process.env });
  try {
    await eventually(() => expect(descendantsOf(group.pid, 'darwin')).toHaveLength(2));
    expect(descendantsOf(group.pid, 'darwin')).toEqual(descendantsOf(group.pid, 'linux'));
  } finally {
    group.release();
  }
  await group.closed;
});

it.each([
  [String.raw`at total (C:\My Work\shop\src\cart.js:3:9)`, 'at total (/repro/app/src/cart.js:3:9)'],
  ['at file:///C:/My%20Work/shop/src/cart.js:3:9', 'at file:///repro/app/src/cart.js:3:9'],
  [String.raw`path: 'c:\\My Work\\shop\\data\\a.json'`, "path: '/repro/app/data/a.json'"],
  [String.raw`C:\My Work\shop2\a.js`, String.raw`C:\My Work\shop2\a.js`],
])('%s is moved into the bundle', (text, moved) => expect(relocator(['C:\\My Work\\shop'])(text)).toBe(moved));

it("a command from Windows gets Linux's names, and keeps the backslashes that are no path's", () => {
  const typed = ['.venv\\Scripts\\python.exe', '.\\tests\\test_a.py::test_b', '-k', '\\d+'];
  expect(fromWindows(typed, (path) => path === 'tests/test_a.py')).toEqual([
    '.venv/bin/python',
    './tests/test_a.py::test_b',
    '-k',
    '\\d+',
  ]);
});

it('a suggested command is quoted for cmd on Windows', () =>
  expect([quoteForUser('C:\\a b', 'win32'), quoteForUser('a b', 'darwin')]).toEqual(['"C:\\a b"', "'a b'"]));

it("a copy of Windows' environment has one spelling of each name", () =>
  expect(['win32', 'darwin'].map((platform) => inheritedVariables({ Path: 'a' }, platform))).toEqual([
    { PATH: 'a' },
    { Path: 'a' },
  ]));
