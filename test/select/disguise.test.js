import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Disguise, opposite } from '../../src/bundle/disguise/disguise.ts';
import { isPlain } from '../../src/bundle/disguise/plain-words.ts';
import { allWords, masked, valueWords } from '../../src/bundle/disguise/words.ts';
import { neededAmong } from '../../src/pipeline/reproduce/select/needed.ts';
import { holds, soup } from '../support/property.js';

const disguised = (text, shown = []) => Disguise.of(valueWords([text]), new Set(shown)).text(text);

it.each([
  ['{"name": "Quillon Marsh", "age": 41}', '{"name": "Xxxxxxa Xxxxa", "age": 41}'],
  ['{"name":"Zo\\u00eb"}', '{"name":"Xx\\u00e0"}'],
  ['<user id="kq7">Quillon</user>', '<user id="xx1">Xxxxxxa</user>'],
  ['Quillon <quillon@marsh.org>', 'Xxxxxxa <xxxxxxa@xxxxa.org>'],
  ['/users/Zo%C3%AB?page=2&town=Brackenford', '/xxxxa/Xx%C3%A0?page=2&town=Xxxxxxxxxxa'],
  ["{'name': 'Quillon'}", "{'name': 'Xxxxxxa'}"],
  ['{"body":"{\\"town\\":\\"Marsh\\"}"}', '{"body":"{\\"town\\":\\"Xxxxa\\"}"}'],
  ['town=Marsh&zip=94107', 'town=Xxxxa&zip=10001'],
  ['{"pay":"187,432","ids":[187,432]}', '{"pay":"100,101","ids":[187,432]}'],
  ['{"qmarsh":{"net":1},"zoe":{"net":2}}', '{"xxxxxa":{"net":1},"xxa":{"net":2}}'],
  ['{"buyer":{"net":1},"parcel":{"size":2}}', '{"buyer":{"net":1},"parcel":{"size":2}}'],
  [`{"data":"${btoa('{"town":"Marsh"}')}","by":"Zoe"}`, `{"data":"${btoa('{"town":"Xxxxa"}')}","by":"Xxa"}`],
  ['born 1984-07-19, paid 1250.75', 'xxxa 2020-01-02, paid 1000.01'],
])('keeps the structure of %s', (text, expected) => {
  expect(disguised(text)).toBe(expected);
});

it.each([
  "ask, 'Quillon': no",
  'to <Quillon> now',
  'A &Quillon; B',
  'Quillon=yes',
  'so quillon=yes',
  'ask "Quillon": no',
])('takes nothing in a value for structure: %s', (note) => {
  for (const text of [note, JSON.stringify({ note })]) expect(disguised(text)).not.toMatch(/quillon/i);
});

it.each([
  ['1001', '9998'],
  ['100,101.00', '999,198.99'],
  ['2020-02-29', '2092-02-29'],
  ['xx0a', 'qq9a'],
])('the opposite of %s is %s', (word, other) => {
  expect(opposite(word)).toBe(other);
});

it('leaves the words that are shown elsewhere', () => {
  expect(disguised('Quillon is overdue', ['overdue'])).toBe('Xxxxxxa is overdue');
});

it('keeps the order of numbers', () =>
  holds(fc.uniqueArray(fc.integer({ min: 1001, max: 9_999_999 }).filter((n) => n % 10)), (numbers) => {
    const sorted = numbers.toSorted((a, b) => a - b);
    const others = JSON.parse(disguised(JSON.stringify(sorted)));
    expect(others).toEqual([...new Set(others)].sort((a, b) => a - b));
    expect(others).toHaveLength(sorted.length);
  }));

it('gives JSON of the same shape, with none of its own words', () => {
  const shapeOf = (value) => JSON.stringify(value, (_, each) => (typeof each === 'object' ? each : typeof each));
  const text = soup(
    'Quillon',
    'Zoë',
    ' ',
    '"',
    '\\',
    '\n',
    '-',
    '.',
    '94107',
    '%C3%AB',
    '<',
    '>',
    '2024-02-29',
    '李雷',
  );
  const leaf = fc.oneof(text, fc.integer(), fc.double({ noNaN: true, min: -1e9, max: 1e9 }), fc.boolean());
  return holds(fc.array(fc.record({ id: leaf, tags: fc.array(leaf) }), { maxLength: 4 }), (value) => {
    const json = JSON.stringify(value);
    const other = disguised(json);
    expect(shapeOf(JSON.parse(other))).toBe(shapeOf(value));
    const own = valueWords([json]);
    expect([...valueWords([other])].filter((word) => word.length > 3 && own.has(word) && !isPlain(word))).toEqual([]);
  });
});

it('masks all but the shown words of a line', () => {
  const shown = allWords(["console.log('page', n, 'for', who)"]);
  expect(masked('page 2 for user=Quillon, zip 94107', shown)).toBe('page 2 for x=x, x x');
});

it('finds just the words that are needed', () =>
  holds(fc.uniqueArray(fc.tuple(fc.nat(), fc.boolean()), { selector: ([n]) => n }), async (rows) => {
    const needed = rows.flatMap(([n, isNeeded]) => (isNeeded ? String(n) : []));
    fc.pre(needed.length > 0);
    const words = rows.map(([n]) => String(n));
    expect(await neededAmong(words, async (kept) => needed.every((word) => kept.includes(word)))).toEqual(needed);
  }));
