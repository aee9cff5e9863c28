import { describe, expect, it } from 'vitest';
import { AUTHORINGS } from '../../src/ecosystem/authorings.ts';
import { admits } from '../../src/ecosystem/python/specifiers.ts';
import { Catalogue } from '../../src/pipeline/ticket/versions/catalogue.ts';
import { restateVersions } from '../../src/pipeline/ticket/versions/sentences.ts';
import { holds, soup } from '../support/property.js';
import { evidenceOf } from './evidence-support.js';

const json = (value) => JSON.stringify(value, null, 2);
const inNode = async (files) => (await evidenceOf({ 'app.js': "require('shop');\n", ...files })).versions;
const inPython = async (files) => (await evidenceOf({ 'app.py': 'import shop\n', ...files })).versions;
const cited = (stated) => stated && `${stated.version}:${stated.line}`;

const NODE = {
  'npm 3': [
    json({
      lockfileVersion: 3,
      packages: {
        '': { dependencies: { shop: '^1.0.0' } },
        'node_modules/a/node_modules/shop': { version: '2.0.0' },
        'node_modules/shop': { version: '1.2.3', engines: { node: '14 || 16' } },
      },
    }),
    '1.2.3:12',
  ],
  'npm 1': [
    json({
      lockfileVersion: 1,
      dependencies: {
        a: { version: '1.0.0', dependencies: { shop: { version: '2.0.0' } } },
        shop: { version: '1.2.3' },
      },
    }),
    '1.2.3:12',
  ],
  'yarn 1': [
    '# yarn lockfile v1\n\n"@a/shop@^3":\n  version "3.0.0"\n\nshop@^1.0.0, shop@^1.2.0:\n  version "1.2.3"\n',
    '1.2.3:7',
  ],
  'yarn 1, through a web form': ['# yarn lockfile v1 \n\nshop@^1.0.0: \n\u00a0 version "1.2.3" \n', '1.2.3:4'],
  'yarn 4': ['__metadata:\n  version: 8\n\n"shop@npm:^1.0.0, shop@npm:^1.2.0":\n  version: 1.2.3\n', '1.2.3:5'],
  'pnpm 5': [
    'lockfileVersion: 5.4\n\ndependencies:\n  shop: 1.2.3_a@1.0.0\n\npackages:\n\n  /shop/2.0.0:\n    dev: false\n',
    '1.2.3:4',
  ],
  'pnpm 6': ["lockfileVersion: '6.0'\n\npackages:\n\n  /shop@1.2.3(a@1.0.0):\n    dev: false\n", '1.2.3:5'],
  'pnpm 9': [
    "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      shop:\n        specifier: ^1.0.0\n        version: 1.2.3(a@1.0.0)\npackages:\n  shop@2.0.0:\n    resolution: {}\n",
    '1.2.3:7',
  ],
  'package.json': [json({ dependencies: { shop: '^1.2.0' } }), '^1.2.0:3'],
  'npm ls': ['app@1.0.0\n├─┬ a@1.0.0\n│ └── shop@2.0.0\n└── shop@1.2.3\n', '1.2.3:4'],
  envinfo: ['  npmPackages:\n    shop: ^1.0.0 => 1.2.3\n', '1.2.3:2'],
  'a pnpm path': ['    at f (/a/node_modules/.pnpm/shop@1.2.3_b@2.0.0/node_modules/shop/i.js:1:1)\n', '1.2.3:1'],
  'a yarn path': [
    '    at f (/a/.yarn/cache/shop-npm-1.2.3-0123456789-abcdef0123.zip/node_modules/shop/i.js:1:1)\n',
    '1.2.3:1',
  ],
  'a User-Agent': [json([{ name: 'User-Agent', value: 'my-shop/9.0.0 shop/1.2.3' }]), '1.2.3:4'],
  latest: [json({ dependencies: { shop: 'latest' } }), undefined],
};
const PYTHON = {
  poetry: [
    '# Generated\n\n[[package]]\nname = "a"\nversion = "1.0"\n[package.dependencies]\nshop = ">=1"\n[[package]]\nname = "Shop"\nversion = "1.2"\n',
    '1.2:10',
  ],
  uv: [
    'version = 1\n\n[[package]]\nname = "shop"\nversion = "1.2"\nsource = { registry = "https://registry.example" }\n',
    '1.2:5',
  ],
  'pip freeze': ['a==1.0\nshop==1.2\n', '1.2:2'],
  'pip list': ['Package Version\n------- ---\nshop    1.2\n', '1.2:3'],
  'a User-Agent': ["{'User-Agent': 'Shop/1.2.3 Python/3.11.2'}", '1.2.3:1'],
};

describe('a version is read, under any file name, from', () => {
  it.each(Object.entries(NODE))('%s', async (_, [text, expected]) => {
    const versions = await inNode({ 'attachment.dat': text });
    expect([cited(versions.versionOf('shop')), versions.against('shop'), versions.runtime]).toEqual([
      expected,
      [],
      undefined,
    ]);
  });
  it.each(Object.entries(PYTHON))('%s, in Python', async (_, [text, expected]) => {
    expect(cited((await inPython({ 'attachment.dat': text })).versionOf('shop'))).toBe(expected);
  });
});

it('takes, of two locked versions, the one that package.json allows', async () => {
  const lock = '# yarn lockfile v1\nshop@^1:\n  version "1.2.3"\nshop@^2:\n  version "2.0.0"\n';
  const settled = await inNode({ 'yarn.lock': lock, 'package.json': { dependencies: { shop: '^1' } } });
  expect([cited(settled.versionOf('shop')), settled.against('shop')]).toEqual(['1.2.3:3', []]);
  expect((await inNode({ 'yarn.lock': lock })).against('shop').map(cited)).toEqual(['1.2.3:3']);
});

it('reports what contradicts a version, and not what allows it', async () => {
  const versions = await inNode({
    'ticket.md': 'On Node 20, shop 1.2 and\nshop ^2.0.0.\nOr Node 18?\n',
    'error.log': 'User-Agent: shop/1.2.3\nNode.js v20.11.1\n',
  });
  expect([versions.versionOf('shop'), ...versions.against('shop')].map(cited)).toEqual(['1.2.3:1', '^2.0.0:2']);
  expect([versions.runtime, ...versions.againstRuntime()].map(cited)).toEqual(['20.11.1:2', '18:3']);
});

it.each([
  [inNode, json({ dependencies: { shop: 'workspace:*' } }), 'local'],
  [
    inNode,
    json({ lockfileVersion: 3, packages: { 'node_modules/shop': { resolved: 'libs/shop', link: true } } }),
    'local',
  ],
  [inNode, '└── shop@1.0.0 (git+ssh://git.example/shop.git#1)', 'git'],
  [inNode, '# yarn lockfile v1\n"shop@file:../shop":\n  version "1.0.0"\n', 'local'],
  [inPython, 'a==1.0\nshop @ file:///src/shop\n', 'local'],
  [inPython, 'a==1.0\n-e git+https://git.example/s.git@1#egg=shop\n', 'git'],
  [inPython, '[[package]]\nname = "shop"\nversion = "1"\n[package.source]\ntype = "legacy"\n', 'private_registry'],
  [inPython, PYTHON.uv[0], undefined],
])('knows the origin of a package: %#', async (read, text, origin) => {
  expect((await read({ 'attachment.dat': text })).foreign('shop')?.origin).toBe(origin);
});

it.each([
  '### Shop version\n\n1.2.3\n',
  'What version of shop are you using?\n```\nv1.2.3\n```\n',
  '- **Shop Version:** `1.2.3`',
  'We are on version 1.2.3 of shop.',
  'Library: shop-node v1.2.3',
  'It worked on shop 1.0.0. After the move to shop 1.2.3 it breaks.',
  'shop 1.0.0 works, but shop 1.2.3 does not work.',
  'We upgraded shop from 1.0.0 to 1.2.3 and it broke.',
  'Bump shop 1.0.0 -> 1.2.3',
  'Going from shop 1.2.3 to 1.0.0 fixes it.',
  'Downgrading to shop 1.0.0 fixes it. We need shop 1.2.3.',
  'It works with shop 1.2.3 locally, but not in production.',
  'With shop 1.2.3 small files work fine.',
])('the version that fails is read from %j', async (text) => {
  for (const versions of [await inNode({ 'ticket.md': text }), await inPython({ 'ticket.md': text })])
    expect([versions.versionOf('shop')?.version, versions.against('shop')]).toEqual(['1.2.3', []]);
});

it('reads a runtime after a move, and from a file that is named for it', async () => {
  expect((await inNode({ 'ticket.md': 'We moved from Node 16 to Node 20.' })).runtime.version).toBe('20');
  expect((await inPython({ 'python-version.txt': '3.12.1\n' })).runtime.version).toBe('3.12.1');
});

it("reads pip's own words, and a list that holds only an address", async () => {
  const said = 'Requirement already satisfied: shop>=1 in ./venv/lib (1.2.3)\n';
  expect((await inPython({ 'ticket.md': said })).versionOf('shop').version).toBe('1.2.3');
  const listed = await inPython({ 'requirements.txt': 'shop @ git+https://git.example/shop\n' });
  expect(listed.foreign('shop').origin).toBe('git');
});

it('takes a registry beside the main one of a lock to be private', async () => {
  const hosts = { a: 'main', b: 'main', '@open/c': 'main', '@corp/d': 'corp' };
  const entries = Object.entries(hosts).map(([name, host]) => [name, `https://${host}.example/x`]);
  const npm = json({
    lockfileVersion: 3,
    packages: Object.fromEntries(
      entries.map(([name, resolved]) => [`node_modules/${name}`, { version: '1.0.0', resolved }]),
    ),
  });
  const yarn = entries.map(([name, url]) => `"${name}@^1":\n  version "1.0.0"\n  resolved "${url}"\n`);
  for (const lock of [npm, `# yarn lockfile v1\n${yarn.join('')}`]) {
    const versions = await inNode({ 'attachment.dat': lock });
    expect(Object.keys(hosts).filter((name) => versions.foreign(name))).toEqual(['@corp/d']);
  }
  const uv = entries.map(
    ([name, url]) => `[[package]]\nname = "${name.at(-1)}"\nversion = "1"\nsource = { registry = "${url}" }\n`,
  );
  const versions = await inPython({ 'uv.lock': uv.join('') });
  expect([...'abcd'].map((name) => versions.foreign(name)?.origin)).toEqual([
    undefined,
    undefined,
    undefined,
    'private_registry',
  ]);
});

it.each([
  ['Subject: x\nDate: Tue, 5 Mar 2024 10:00:00 +0100\n\n2025-01-01 10:00 x', '2024-03-05T09:00:00.000Z'],
  ['Date: 2024-03-05T10:00:00.000Z', '2024-03-05T10:00:00.000Z'],
  ['Date: March 5, 2024', '2024-03-05T23:59:59.000Z'],
  ['[2024-03-06T10:00:00Z] b\n2024-03-05 10:00:00 expires 2030-01-01T00:00', '2024-03-06T23:59:59.000Z'],
  ['From: a\nSent: Tuesday, March 5, 2024 10:00 AM', '2024-03-05T23:59:59.000Z'],
  ['# Ticket\n\n**Created:** 2024-03-05', '2024-03-05T23:59:59.000Z'],
  ['Date: 03/05/2024', undefined],
  ['HTTP/1.1 200 OK\nDate: Tue, 5 Mar 2024 10:00:00 GMT', undefined],
])('the date of %j is %s', async (text, time) => {
  expect((await inNode({ 'ticket.md': text })).date?.time).toBe(time);
});

it.each([
  ['[socks]>=2.28,<3', '2.31.0', true],
  ['>=2.28,<3', '3.0', false],
  ['~=1.4.2', '1.5.0', false],
  ['==2.28.*', '2.28.1', true],
  ['2.0', '2.0.0', true],
  ['>1,!=1.1', '1.1', false],
])('%s admits %s: %s', (stated, release, expected) => expect(admits(stated, release)).toBe(expected));

describe('whatever the text', () => {
  const samples = [...Object.values(NODE), ...Object.values(PYTHON)].map(([text]) => text);
  const read = (text) =>
    AUTHORINGS.flatMap((authoring) => {
      const restate = restateVersions('f');
      const scanned = text
        .split('\n')
        .flatMap((each, i) => restate(each).map((text) => ({ text, file: 'f', line: i + 1 })));
      const versions = new Catalogue(authoring, [{ file: 'f', text }], scanned);
      return [versions.versionOf('shop'), versions.date, versions.foreign('shop'), ...versions.against('shop')];
    }).filter(Boolean);

  it('only lines that exist are cited', () =>
    holds(soup(...samples, ...samples.flatMap((text) => text.split(/(?<=\n)/)), 'Date: 2024-19-45'), (text) => {
      for (const { line } of read(text)) expect(text.split('\n')[line - 1].trim()).not.toBe('');
    }));
});

describe('a version beside words that describe its package', () => {
  it.each([
    ['Shop (Python client) 1.2.3\n', 'shop', '1.2.3'],
    ['Shop version: 0.25.0\nshop-python version: 1.2.3\n', 'shop', '1.2.3'],
    ['shop-python-api: latest (1.2.3)\n', 'shop-python-api', '1.2.3'],
    ['Shop 6.5.1\npython-shop 1.2.3 (installed with pip)\n', 'python-shop', '1.2.3'],
    ['shop Python 3.11.7\n', 'shop', undefined],
    ['SDK version: 1.2.3\n', 'shop', '1.2.3'],
  ])('%j', async (text, name, version) => {
    const { versionOf } = await evidenceOf({ 'app.py': 'import shop\n', 'sdk_version.txt': text });
    expect(versionOf(name)?.version).toBe(version);
  });
});
