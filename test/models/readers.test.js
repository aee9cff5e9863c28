// What reads an author's output takes anything, and never fails but with a problem to send back.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { brokenCitations } from '../../src/bundle/citations.ts';
import { fixtureSchema } from '../../src/bundle/fixture.ts';
import { fileOf, treeOf } from '../../src/bundle/tree.ts';
import { ContentError } from '../../src/core/errors.ts';
import { readClaims } from '../../src/pipeline/assist/claims.ts';
import { ClaudeOutput } from '../../src/pipeline/assist/models/claude-output.ts';
import { pageOf } from '../../src/pipeline/assist/page.ts';
import { readScript } from '../../src/pipeline/assist/script.ts';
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

test("an author's fixture is a valid one with no claim to be observed, or is sent back", async () => {
  const or = (arbitrary) => fc.oneof({ weight: 30, arbitrary }, fc.jsonValue({ maxDepth: 1 }));
  const some = (shape) => or(fc.record(shape, { requiredKeys: [] }));
  const list = (item) => or(fc.array(item, { minLength: 1, maxLength: 2 }));
  const response = or(fc.record({ status: fc.constantFrom(200, 404, 503), json: fc.jsonValue({ maxDepth: 1 }) }));
  const fault = or(fc.constantFrom('short_body', 'mine', 'constructor', 'http_200'));
  const reply = fc.oneof(
    fc.record({ steps: list(fc.record({ respond: response })), fault }, { requiredKeys: ['steps'] }),
    fc.record({ of: response, fault }),
  );
  const match = some({ host: fc.constantFrom('a.example', '['), path: fc.constantFrom('/a', '/%', '//') });
  const source = fc.constant({ kind: 'observed', evidence: ['E1'] });
  let accepted = 0;
  await holds(some({ routes: list(or(fc.record({ match, script: list(reply), source }))) }), (given) => {
    let read;
    try {
      read = readScript(JSON.stringify(given), [], 'a model');
    } catch (error) {
      return expect(error).toBeInstanceOf(ContentError);
    }
    accepted += read.routes.length;
    const stored = JSON.parse(JSON.stringify({ format_version: 1, ...read }));
    expect(fixtureSchema.safeParse(stored).error).toBeUndefined();
    expect(read.routes.filter(({ source }) => source.kind !== 'inferred')).toEqual([]);
  });
  expect(accepted).toBeGreaterThan(10);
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
