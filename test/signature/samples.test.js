import { expect, test } from 'vitest';
import { readLogFailure } from '../../src/pipeline/log-failure.ts';
import { compareFailure, signatureProblem } from '../../src/signature/compare.ts';
import { SAMPLES } from './support.js';

test.each(SAMPLES.filter(({ truth }) => !truth.no_failure))('$name gives its truth', async ({ path, truth }) => {
  const { language, failure, signature } = await readLogFailure(path, {});
  expect(language).toBe(truth.language);
  expect(failure.exception_type).toEqual(truth.exception_type ?? expect.stringMatching(/^faultcase\./));
  expect(failure.message).toContain(truth.message_contains);
  expect(failure.causes.map((cause) => cause.exception_type)).toEqual(truth.cause_types);
  const names = failure.frames.map(([, name]) => name);
  expect(
    names.reduce((wanted, name) => (name === wanted[0] ? wanted.slice(1) : wanted), truth.functions),
    `${names}`,
  ).toEqual([]);
  expect(signatureProblem(signature)).toBeUndefined();
  expect(compareFailure(signature, failure).matches).toBe(true);
});

test.each(SAMPLES.filter(({ truth }) => truth.no_failure))('$name holds no failure', async ({ path }) => {
  expect(await readLogFailure(path, {})).toBeUndefined();
});
