// A customer's code travels whole, so a key in it cannot be left to its label, which it may not have.
import { textInBase64 } from '../core/base64.ts';
import { type Found, isInLiteral, lineBefore } from './rule.ts';
import { isOpaque } from './shape.ts';

/** A certificate and a long run of base64 are data, which the code may parse. */
const DATA_OR_RUN = /-----BEGIN[\s\S]{0,16384}?-----END|[A-Za-z\d+/]{120,}|(?<![\\%])\b(?<run>[\w+/]{12,119})/g;
const WORD = /[A-Za-z\d]{12,}/g;
/** The code may compute such a value itself, and compare. */
const NAMES_A_HASH = /(?:sha-?\d*|md5|checksum|digest|hash|integrity|fingerprint|etag)\b/i;
/** Some SDKs check the two capitals before an id's hexadecimal digits. */
const ID_PREFIX = /^[A-Z]{2}(?=[\da-f]{32}$)/;

/** The random-looking words in the strings and comments of code. */
export function* randomLiterals(text: string, isCode: boolean): Iterable<Found> {
  for (const { index, groups } of isCode ? text.matchAll(DATA_OR_RUN) : []) {
    const run = groups?.run;
    if (!run || !isInLiteral(text, index) || textInBase64(run) !== undefined) continue;
    if (NAMES_A_HASH.test(lineBefore(text, index))) continue;
    for (const { index: at, 0: value } of run.matchAll(WORD))
      if (isOpaque(value)) yield { kind: 'secret', at: index + at, value, prefix: ID_PREFIX.exec(value)?.[0] };
  }
}
