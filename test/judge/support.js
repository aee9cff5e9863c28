import { expect, it } from 'vitest';
import { fix, reproduce, ticketFrom } from '../search/support.js';
import { ticket } from '../support/tickets.js';

/** Gives a function that makes the ticket's bundle once. `stated` is its case.yaml, and `routes` the real server. */
export function bundleOf(code, routes, stated, language = 'node') {
  return once(() => ticketFrom(code, { routes }, { language, files: stated ? { 'case.yaml': stated } : {} }));
}

/** The same, for a ticket of these files. */
export const bundleFrom = (files) => once(async () => ticket(files));

function once(makeTicket) {
  let made;
  return () => {
    made ??= makeTicket().then(reproduce);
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
