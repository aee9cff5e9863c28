import fc from 'fast-check';
import { expect, it } from 'vitest';
import { HarCutter } from '../../src/pipeline/ticket/har-cutter.ts';
import { FLAGS, made } from '../select/support.js';
import { run } from '../support/cli.js';
import { copyOf, readJson } from '../support/files.js';
import { holds, soup } from '../support/property.js';
import { har, ticket, trace } from '../support/tickets.js';

it('cuts out each entry, wherever the chunks end', () => {
  const text = soup('"', '\\', '{', '}', '[', ']', '\n', 'é');
  const entry = fc.record({ request: fc.record({ url: text }), list: fc.array(fc.record({ value: text })) });
  return holds(fc.array(entry, { maxLength: 4 }), text, fc.integer({ min: 1, max: 9 }), (entries, comment, size) => {
    const whole = JSON.stringify({ log: { comment, creator: { more: { name: comment } }, entries } }, null, size % 2);
    const cutter = new HarCutter();
    const chunks = whole.match(new RegExp(`[^]{1,${size}}`, 'g'));
    const pieces = [...chunks.flatMap((chunk) => cutter.push(chunk)), cutter.end()];
    expect(pieces.map((piece) => piece.text).join('')).toBe(whole);
    expect(pieces.filter(({ isItem }) => isItem).map((piece) => JSON.parse(piece.text))).toEqual(entries);
  });
});

it.each([[[]], [['--include-input']]])('gives the mock only what the code asks of a large HAR: %j', async (flags) => {
  const api = 'https://api.shop.example';
  const code = `const get = async (path) => JSON.parse(await (await fetch('${api}' + path)).text());
async function main() {
  for (const id of (await get('/orders')).ids) console.log((await get('/orders/' + id)).lines.length);
}
main();
`;
  const order = (id) => [`GET ${api}/orders/${id}`, 200, { lines: id === 71 ? null : [id], note: 'a b '.repeat(4000) }];
  const input = ticket({
    'job.js': code,
    'error.log': trace("TypeError: Cannot read properties of null (reading 'length')", 'main job.js:3'),
    'traffic.har': har(
      [`GET ${api}/orders`, 200, { ids: [9, 71] }],
      ...Array.from({ length: 300 }, (_, id) => order(id)),
    ),
  });
  const observed = (out) =>
    readJson(out, 'repro/fixture.json').routes.flatMap(({ match, source }) =>
      source.kind === 'observed' ? match.path : [],
    );
  const wanted = ['/orders', ...[9, 71, 297, 298, 299].map((id) => `/orders/${id}`)];
  const { out, json } = await made(input, '--repro-only', ...flags);
  expect(json.result, json.reason).toBe('VERIFIED_REPRO_ONLY');
  expect(observed(out)).toEqual(wanted);

  const edited = copyOf(out, { 'case.yaml': (text) => `${text}seed: 7\n` });
  expect((await run(['-o', edited, '--resume', '--repro-only', ...FLAGS])).exit).toBe(0);
  expect(observed(edited)).toEqual(wanted);
});
