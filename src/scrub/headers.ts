// The secrets inside the `Authorization` and `Cookie` headers.
import type { Field } from './fields.ts';
import { type Found, inPart, matchAt, matching } from './rule.ts';
import { isOpaque, isPlaceholder, readsAsWords } from './shape.ts';

/** An unquoted header ends with its line, or with the string that holds it. */
const REST = /(?:="[^"\r\n\\]{0,8192}"(?=[,;\s'"]|$)|[^\r\n"'`\\]){1,16384}/y;
const SCHEME = /^\[?[A-Za-z][\w-]{0,40} +/;
const PUBLIC_PARAMETER =
  /^(?:algorithm|qop|nc|realm|uri|(?:signed)?headers|ts|created|expires)$|_(?:method|version|timestamp)$/i;
const COOKIE_ATTRIBUTE = /^(?:path|domain|expires|max-age|samesite|priority)$/i;

const parameters = matching(
  /(?<![\w-])(?<name>[\w-]{1,40})="?(?<secret>[^\s,"=][^\s,"]{3,})/,
  ({ name = '', secret }) => !PUBLIC_PARAMETER.test(name) && !isPlaceholder(secret) && 'secret',
);
const cookies = matching(
  /(?<=^|[;,] ?)(?<name>[^\s=;,]{1,100})="?(?<secret>[^\s;,"\\]{4,})/,
  ({ name = '', secret }) =>
    !COOKIE_ATTRIBUTE.test(name) && !/[()[\]]/.test(name) && !isPlaceholder(secret) && 'cookie',
);

/** Of any scheme: one word of credentials, or a list of parameters. */
export function authorizationIn(text: string, field: Field): Iterable<Found> {
  const header = headerOf(text, field);
  const scheme = SCHEME.exec(header)?.[0] ?? '';
  const [at, rest] = [field.at + scheme.length, header.slice(scheme.length)];
  if (scheme && /^[\w-]{1,40}=[^\s=]/.test(rest)) return inPart(parameters, rest, at);
  // With no scheme, the first word is all.
  const isAlone = isOpaque(scheme.trim());
  const value = /^[\w.~+/=:%|!*-]*[\w=]/.exec(isAlone ? header : rest)?.[0] ?? '';
  const isSecret = value.length >= 6 && !isPlaceholder(value) && !readsAsWords(value) && !/^https?:/.test(value);
  const isCall = rest[value.length] === '(' || rest[value.length] === '[';
  return isSecret && !isCall ? [{ kind: 'secret', at: isAlone ? field.at : at, value }] : [];
}

export function cookiesIn(text: string, field: Field): Iterable<Found> {
  return inPart(cookies, headerOf(text, field), field.at);
}

function headerOf(text: string, { enclosed, at }: Field): string {
  return enclosed ?? matchAt(REST, text, at)?.[0] ?? '';
}
