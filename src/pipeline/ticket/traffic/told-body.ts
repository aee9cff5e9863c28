import { z } from 'zod';
import { tryParseJson } from '../../../core/json.ts';
import type { Exchange } from '../har.ts';
import { lineFinder } from '../place.ts';
import { proseOf } from '../prose.ts';
import type { Text } from '../texts.ts';
import { jsonAtStart } from './quoted-body.ts';

const INTRODUCED =
  /\b(?:body|response|returns|returned|responds|answers)\b[^\n{[]{0,60}\s{0,9}(?:```\w{0,9}\s{1,9}|\{code[^}]{0,20}\}\s{1,9})?(?=[{[])(?!\{code)/gi;
// Of what the program sends, or of what the customer hoped for.
const OTHER_BODY = /\b(?:request body|send\w*|sent|post\w*|payload|expect\w*|should|normal\w*|usual\w*|docs?)\b/i;
const LONGEST_BODY = 64 * 1024;
const MOST_MENTIONS = 20;

/** "The body is {...}" completes an error response, where there is only one of each to put together. */
export function withToldBody(exchanges: Exchange[], tickets: Text[]): Exchange[] {
  const [lacking, ...others] = exchanges.filter(({ status, body }) => status >= 400 && !body);
  if (!lacking || others.length > 0) return exchanges;
  const [told, ...rivals] = tickets.flatMap(toldBodies);
  if (!told || rivals.length > 0) return exchanges;
  const typed = lacking.headers.some(([name]) => name === 'content-type');
  const headers: Exchange['headers'] = typed
    ? lacking.headers
    : [...lacking.headers, ['content-type', 'application/json']];
  return exchanges.map((each) => (each === lacking ? { ...each, ...told, headers } : each));
}

function toldBodies({ file, text }: Text): Pick<Exchange, 'body' | 'file' | 'line'>[] {
  const lineAt = lineFinder(text);
  const prose = proseOf(text);
  return [...text.matchAll(INTRODUCED)].slice(0, MOST_MENTIONS).flatMap(({ index, 0: words }) => {
    const start = index + words.length;
    const sentence =
      text
        .slice(Math.max(0, index - 80), index)
        .split(/[.!?] |\n/)
        .at(-1) + words;
    // Code has bodies too.
    if (!prose.includes(sentence.split('\n')[0] as string)) return [];
    const json = jsonAtStart(text.slice(start, start + LONGEST_BODY));
    const isBody = json?.includes('"') && !OTHER_BODY.test(sentence) && tryParseJson(json, z.unknown()) !== undefined;
    return json && isBody ? [{ body: Buffer.from(json), file, line: lineAt(start) }] : [];
  });
}
