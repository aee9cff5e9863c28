import { expect, it } from 'vitest';
import { fix, reproduce, ticketFrom } from '../search/support.js';

/** Gives a function that makes the ticket's bundle once. `stated` is its case.yaml, and `routes` the real server. */
export function bundleOf(code, routes, stated, language = 'node') {
  let made;
  const files = stated ? { 'case.yaml': stated } : {};
  return () => {
    made ??= ticketFrom(code, { routes }, { language, files }).then(reproduce);
    return made.then(({ out }) => out);
  };
}

/** A row is `[name, from, to, result, reason]`. */
export function judges(bundle, code, rows) {
  it.each(rows)('%s', async (_, from, to, result, reason) => {
    expect(code.replace(from, to)).not.toBe(code);
    const verdict = await fix(await bundle(), code, from, to);
    expect({ result: verdict.result, reason: verdict.reason }).toEqual({
      result,
      reason: expect.stringMatching(reason ?? /passed in 1 of 1/),
    });
  });
}
