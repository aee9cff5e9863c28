import fc from 'fast-check';

/** Seeded, so that a failure comes back on every run. */
export function holds(...arbitrariesAndPredicate) {
  return fc.assert(
    fc.asyncProperty(...arbitrariesAndPredicate.slice(0, -1), async (...values) => {
      await arbitrariesAndPredicate.at(-1)(...values);
    }),
    { seed: 20_260_101, numRuns: 300 },
  );
}

/** Text made of a format's own tokens, which gets much further into a parser than random characters do. */
export function soup(...tokens) {
  return fc
    .array(
      fc.oneof(
        { weight: 9, arbitrary: fc.constantFrom(...tokens) },
        { weight: 1, arbitrary: fc.string({ unit: 'binary', maxLength: 4 }) },
      ),
      { maxLength: 40, size: 'max' },
    )
    .map((parts) => parts.join(''));
}
