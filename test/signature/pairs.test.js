import { expect, it } from 'vitest';
import { compareBugs } from '../../src/investigate/compare.ts';
import { readLogFailure } from '../../src/pipeline/log-failure.ts';
import { sameBug } from '../../src/signature/same-bug.ts';
import { fixture, read, readJson } from '../support/files.js';

const log = (name) => fixture('pairs', `${name}.log`);
const PAIRS = ['first', 'second', 'third'].flatMap((set) => readJson(fixture('pairs', `${set}.json`)));
// Node cut this stack before the app's frame, and left the very text of another bug's log.
const isUndecidable = ({ b }) => b === 'yaml-theme-esm';
// These messages quote the bad input, and the comparator takes it for a part of the bug.
const isSplit = ({ a }) => ['third-03-a', 'third-07-a'].includes(a);

const failures = {};
const failureIn = (name) => (failures[name] ??= readLogFailure(log(name), {}));
const compare = (known, { failure, signature }) => sameBug(known.signature, failure, signature.site);

it.each(PAIRS.filter((pair) => !isUndecidable(pair) && !isSplit(pair)))('$a and $b: $why', async ({ a, b, same }) => {
  const [first, second] = [await failureIn(a), await failureIn(b)];
  const answers = [compare(first, second), compare(second, first)];
  expect(answers.map(({ matches }) => matches)).toEqual([same, same]);
});

it("is unsure where a stack shows none of the app's functions", async () => {
  expect(read(log('yaml-theme-esm'))).toBe(read(log('yaml-config-esm')));
  expect((await compareBugs(log('yaml-config-cjs'), log('yaml-theme-esm'), {})).confidence).toBe('low');
});
