// What reads an author's output takes anything, and never fails but with a problem to send back.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseCase } from '../../src/bundle/case-file.ts';
import { brokenCitations } from '../../src/bundle/citations.ts';
import { fileOf, treeOf } from '../../src/bundle/tree.ts';
import { ContentError } from '../../src/core/errors.ts';
import { readClaims } from '../../src/pipeline/assist/claims.ts';
import { ClaudeOutput } from '../../src/pipeline/assist/models/claude-output.ts';
import { pageOf } from '../../src/pipeline/assist/page.ts';
import { attributed } from '../../src/pipeline/assist/written-case.ts';
import { extendAnalysis } from '../../src/pipeline/emit/analysis.ts';
import { holds, soup } from '../support/property.js';

const INPUTS = { 'input/a.log': 'one\n\nthree\n' };
const FACT = { id: 'E1', kind: 'failure', summary: 'one', file: 'input/a.log', line: 1 };
const RUN = { id: 'R1', setting: 'as it is', ending: 'failed' };

test('whatever an analysis says, what is kept of it cites something real, and holds no link or markup', () =>
  holds(
    soup(
      ...['[E1]', '[E2]', '[R1]', '[R9]', '[E1, R1]', '[input/a.log:3]', '[input/a.log:2]', '[input/b:1]'],
      ...['(https://x.example)', '![a]', '<img src=x>', '`', '``', '\\', '\n', '\n\n', '\n- ', '\n# ', 'R7: ', 'so '],
    ),
    async (text) => {
      const read = await readClaims('analysis.md', text, { tree: treeOf(INPUTS), facts: [FACT], runIds: ['R1'] });
      expect(read.claims.length + read.problems.length).toBeGreaterThan(0);
      for (const claim of read.claims) {
        const outsideCode = claim.replace(/\\.|(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, ' ');
        expect(outsideCode).toMatch(/\[[ER]\d+\]/);
        expect(outsideCode).not.toMatch(/\]\(|<img|\n/);
      }
      const bundle = treeOf({
        ...INPUTS,
        'analysis/evidence.json': JSON.stringify({ format_version: 1, facts: read.facts, inferred: [] }),
        'analysis/likely_root_causes.md': extendAnalysis(undefined, 'a model', { ...read, runs: [RUN] }),
      });
      expect(await brokenCitations(bundle)).toEqual([]);
    },
  ));

test('a list that was pasted from a page or a terminal reads like a typed one', async () => {
  const text = '-\u00a0One [E1].\r\n\u001b[32m- Two [E1].\u001b[0m';
  const { claims } = await readClaims('analysis.md', text, { tree: treeOf(INPUTS), facts: [FACT], runIds: [] });
  expect(claims).toEqual(['One [E1].', 'Two [E1].']);
});

test("whatever marks an author's case carries, only what was observed or stated before is so now", async () => {
  const facts = [
    { request: 'GET /a', times: 1, recorded: 'E2', source: 'observed' },
    { request: 'GET /b', status: 429, source: 'stated' },
  ];
  const before = { call: 'go()', server: facts, source: { call: 'stated' } };
  const origin = fc.constantFrom('observed', 'stated', 'inferred');
  const some = (shape) => fc.record(shape, { requiredKeys: Object.keys(shape).slice(0, 1) });
  const own = some({ request: fc.constantFrom('GET /a', 'GET /b'), source: origin, recorded: fc.constant('E2') });
  const others = fc.array(fc.oneof(own, fc.constantFrom(...facts)), { maxLength: 2 });
  const server = fc.tuple(others, fc.shuffledSubarray(facts, { minLength: 1 }), others).map((parts) => parts.flat());
  const call = fc.constantFrom('go()', 'go()', 'go()', 'go(1)');
  let accepted = 0;
  await holds(server, call, origin, (rules, called, claimed) => {
    const given = { server: rules, call: called, stdin: 'x', source: { call: claimed, stdin: claimed } };
    let read;
    try {
      read = attributed(parseCase('case.yaml', JSON.stringify(given)), before, 'a model');
    } catch (error) {
      return expect(error).toBeInstanceOf(ContentError);
    }
    accepted++;
    expect(read.server.filter(({ source, recorded }) => source !== 'inferred' || recorded)).toEqual(facts);
    expect([read.call, read.source]).toEqual(['go()', { call: 'stated', stdin: 'inferred' }]);
  });
  expect(accepted).toBeGreaterThan(0);
});

test('the pages of a file hold each of its lines once', () =>
  holds(
    fc.array(fc.stringMatching(/^[a-zé€ ]{0,9}$/), { maxLength: 30 }),
    fc.constantFrom('\n', '\r\n'),
    async (lines, end) => {
      const file = fileOf(Buffer.from(lines.map((line) => line + end).join('')));
      let all = '';
      for (let from = 1; from; ) {
        const { text, next } = await pageOf(file, from, 40, true);
        [all, from] = [all + text, next];
      }
      expect(all).toBe(lines.map((line, i) => `${i + 1}\t${line}\n`).join(''));
    },
  ));

test("whatever else `claude` prints, each reply's tokens count once", () =>
  holds(fc.array(fc.oneof(fc.json(), soup('{', '"type":', '"assistant"', '}', '[', 'null'), fc.nat(5))), (lines) => {
    const output = new ClaudeOutput();
    const reply = (id) => JSON.stringify({ type: 'assistant', message: { id: `m${id}`, usage: { input_tokens: 7 } } });
    for (const line of lines) output.take(typeof line === 'number' ? reply(line) : line);
    expect(output.usage.input_tokens).toBe(7 * new Set(lines.filter((line) => typeof line === 'number')).size);
  }));
