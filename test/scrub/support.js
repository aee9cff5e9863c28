import { expect } from 'vitest';
import { Scrubber } from '../../src/scrub/scrubber.ts';

/** As random as a real key, and plainly none. */
export const fake = (name = '') => `FAKE${name}9Lm2Pw4Rt6Vb8q7Zx`;

export function scrub(text, isCode = false) {
  const scrubber = new Scrubber();
  scrubber.learn(text, isCode);
  return { text: scrubber.scrub(text, { file: 'f', isCode }), report: scrubber.report };
}

/** Each secret is between « and ». Those are replaced, and nothing else is. */
export function expectReplaced(marked, isCode = false) {
  const parts = marked.split(/[«»]/);
  const { text, report } = scrub(parts.join(''), isCode);
  expect(text).toBe(parts.map((part, i) => (i % 2 ? (report[(i - 1) / 2]?.stand_in ?? '«»') : part)).join(''));
  for (const secret of parts.filter((_, i) => i % 2)) expect(text).not.toContain(secret);
  return report;
}
