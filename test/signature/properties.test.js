import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deriveSignature } from '../../src/signature/derive.ts';
import { findsMessage } from '../../src/signature/message.ts';
import { failuresIn, SAMPLES } from './support.js';
import { WRAPPERS } from './wrap.js';

const SEED = 20261225;
const LINES = [...new Set(SAMPLES.flatMap(({ text }) => text.split('\n').slice(0, 40)))];
const line = fc.constantFrom(...LINES);
const fragment = fc
  .tuple(line, fc.nat(120), fc.nat(40))
  .map(([text, at, length]) => text.slice(at % (text.length + 1)).slice(0, length + 1));
const damaged = fc
  .tuple(
    fc.constantFrom(...SAMPLES),
    fc.array(fc.tuple(fc.nat(), fc.nat(200), fc.oneof(line, fragment, fc.string({ unit: 'binary' }))), {
      maxLength: 6,
    }),
  )
  .map(([{ text }, edits]) =>
    edits.reduce(
      (result, [at, cut, added]) => {
        const start = at % (result.length + 1);
        return result.slice(0, start) + added + result.slice(start + cut);
      },
      text.slice(0, 9000),
    ),
  );
const shuffled = fc.array(line, { maxLength: 60 }).map((lines) => lines.join('\n'));
const wrappers = fc.array(fc.constantFrom(...Object.values(WRAPPERS)), { maxLength: 2 });

/** The deadline is far beyond any honest run. It turns a pattern that never returns into a failed test. */
const read = (text) => runInNewContext('read()', { read: () => failuresIn(text) }, { timeout: 60_000 });

test('any text gives failures that lie inside it and match their own signatures', () => {
  const property = fc.property(fc.oneof(damaged, shuffled), wrappers, (inner, layers) => {
    const text = layers.reduce((wrapped, wrap) => wrap(wrapped), inner);
    for (const { trace } of read(text)) {
      expect(trace.type).not.toBe('');
      expect(trace.line).toBeGreaterThanOrEqual(1);
      expect(trace.line).toBeLessThanOrEqual(text.split('\n').length);
      expect(findsMessage(deriveSignature('', trace, []), trace.message), trace.message).toBe(true);
    }
  });
  fc.assert(property, { seed: SEED, numRuns: 600 });
});

test('where the chunks are cut changes nothing', () => {
  const property = fc.property(damaged, fc.integer({ min: 1, max: 9000 }), (text, size) => {
    const long = text.repeat(4);
    const chunks = Array.from({ length: Math.ceil(long.length / size) }, (_, i) =>
      long.slice(i * size, (i + 1) * size),
    );
    expect(read(chunks)).toEqual(read(long));
  });
  fc.assert(property, { seed: SEED, numRuns: 60 });
});

test('a fragment that repeats, along a line or down a log, stalls no parser', () => {
  const property = fc.property(fc.oneof(line, fragment), fragment, fc.constantFrom('', '\n'), (start, piece, joint) => {
    const text = start + (piece + joint).repeat(Math.ceil(30_000 / (piece.length + 9)));
    expect(read(text).length).toBeLessThanOrEqual(400);
  });
  fc.assert(property, { seed: SEED, numRuns: 100 });
});
