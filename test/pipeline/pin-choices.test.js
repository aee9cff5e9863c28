import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { searchVersions } from '../../src/pipeline/fix/search.ts';
import { implicated } from '../../src/pipeline/fix/suspects.ts';
import { versionThatWorked } from '../../src/pipeline/fix/ticket-word.ts';
import { traceback } from '../python/support.js';
import { holds } from '../support/property.js';
import { trace } from '../support/tickets.js';
import { evidenceOf } from './evidence-support.js';

it.each([
  ['The bot bumped @acme/shop 4 -> 5, and now it will not start.', '4'],
  ['We upgraded from v4.2.1 to v5.1.0 on Friday.', '4.2.1'],
  ['Since we updated from 4.2 it crashes.', '4.2'],
  ['It worked fine on 4.2.1, but 5.1.0 fails.', '4.2.1'],
  ['5.0.0 is broken too; 4.9.0 was fine.', '4.9.0'],
  ['Rolling back to @acme/shop@4.x fixes it.', '4'],
  ['It does not work with 4.2.1 either.', undefined],
  ['Downgrading to 4.2.1 gives the same error.', undefined],
  ['It works on Node 20.11 on my laptop.', undefined],
  ['We moved @acme/shop from Node 4 to 5.', undefined],
  ['It worked in 3 of our regions.', undefined],
  ['It works with 5.1.0 on staging.', undefined],
])('%j says that %s worked', (ticket, version) =>
  expect(versionThatWorked(ticket, { name: '@acme/shop', version: '5.1.0' }, true)).toBe(version),
);

describe('a failure', () => {
  const release = (name, isDirect, needs = {}) => ({ name, version: '1.0.0', isTop: true, isDirect, needs });
  const locked = [
    release('other', true, { once: '*' }),
    release('shop', true, { core: '*' }),
    release('core', false, { wire: '*' }),
    release('wire', false, { core: '*' }),
    release('once', false),
  ];

  it.each([
    [trace('Error: refused', 'send node_modules/wire/index.js:1', 'app.js:1'), 'raised', ['shop', 'wire']],
    [trace('TypeError: id must be a string, once', 'app.js:1'), 'raised', []],
    [trace('Error: refused', 'app.js:1', 'call node_modules/shop/index.js:1'), 'raised', []],
    [trace('TypeError: shop.list is not a function', 'app.js:1'), 'crash', ['shop']],
    [
      trace('Error [ERR_REQUIRE_ESM]: require() of ES Module C:\\app\\node_modules\\core\\a.js', 'app.js:1'),
      'load',
      ['shop', 'core'],
    ],
    [traceback("ImportError: cannot import name 'x' from 'wire.urls'", 'app.py:1 <module>'), 'load', ['shop', 'wire']],
    [traceback("KeyError: 'id'", 'app.py:1 <module>', '/shop/api.py:1 get'), 'crash', ['shop']],
    [traceback('ValueError: no such id', 'app.py:1 <module>', '/shop/api.py:1 get'), 'raised', ['shop']],
  ])('%j is of nature %s, and implicates %j', async (log, nature, names) => {
    const evidence = await evidenceOf({ 'error.log': log });
    expect(evidence.authoring.natureOf(evidence.failure)).toBe(nature);
    expect(implicated(evidence, locked).map(({ name }) => name)).toEqual(names);
  });
});

describe('the order', () => {
  const shop = {
    release: { name: 'shop', version: '3.2.1' },
    newer: ['3.2.2', '3.3.0', '4.0.0', '4.1.0', '5.0.0'],
    older: ['3.2.0', '3.1.5', '3.0.0', '2.9.0', '2.8.1', '1.0.0'],
  };
  /** Resolves to the versions that were tried, and whether it gave up. */
  async function search(suspect, effectOf, plan = {}) {
    const tried = [];
    const attempt = async ({ version }) => {
      tried.push(version);
      return effectOf(version);
    };
    const gaveUp = await searchVersions({ suspects: [suspect], reach: 'none', looksBetween: false, ...plan }, attempt);
    return { tried, gaveUp };
  }

  it.each([
    [undefined, 'none', ['5.0.0']],
    [undefined, 'same_major', ['5.0.0', '3.1.5', '3.0.0']],
    [undefined, 'older_majors', ['5.0.0', '2.9.0', '1.0.0', '3.1.5', '3.0.0']],
    ['2', 'none', ['5.0.0', '2.9.0']],
    ['2.8.0', 'none', ['5.0.0', '2.8.1']],
    ['4', 'none', ['4.1.0', '5.0.0']],
    ['3.7.7', 'none', ['5.0.0']],
  ])('where nothing changes the failure, %s worked and the reach is %s', async (worked, reach, tried) =>
    expect(await search({ ...shop, worked }, () => 'unchanged', { reach })).toEqual({ tried, gaveUp: false }),
  );

  it('takes a minor before 1.0 for a major', async () => {
    const early = { release: { name: 'shop', version: '0.5.2' }, newer: [], older: ['0.5.0', '0.4.0'] };
    expect((await search(early, () => 'unchanged', { reach: 'same_major' })).tried).toEqual(['0.5.0']);
  });

  const all = Array.from({ length: 300 }, (_, i) => `${1 + Math.floor(i / 100)}.${i % 100}.0`);
  const long = { release: { name: 'shop', version: all[0] }, newer: all.slice(1), older: [] };

  it('finds the first release with the fix, past a broken one, in few runs and none twice', () =>
    holds(fc.integer({ min: 1, max: 298 }), fc.integer({ min: 1, max: 298 }), async (first, broken) => {
      const effectOf = (version) => {
        if (version === all[broken]) return 'other';
        return all.indexOf(version) >= first ? 'passed' : 'unchanged';
      };
      const { tried } = await search(long, effectOf);
      const lowest = all[first === broken ? first + 1 : first];
      expect([tried.findLast((version) => effectOf(version) === 'passed'), new Set(tried).size]).toEqual([
        lowest,
        tried.length,
      ]);
      expect(tried.length).toBeLessThanOrEqual(17);
    }));

  it('finds a fix before the releases that fail in another way', async () => {
    const effectOf = (version) => ['unchanged', 'passed'][Math.floor(all.indexOf(version) / 30)] ?? 'other';
    const { tried } = await search(long, effectOf, { looksBetween: true });
    expect(tried.findLast((version) => effectOf(version) === 'passed')).toBe('1.30.0');
  });

  it('gives up after six versions that do not pass', async () => {
    const { tried, gaveUp } = await search(shop, () => 'other', { reach: 'older_majors' });
    expect([tried.length, gaveUp]).toEqual([6, true]);
  });
});
