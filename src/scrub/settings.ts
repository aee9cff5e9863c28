// Whether the value of a password, secret, key or token is one, and where it ends.
import type { Field } from './fields.ts';
import { labelOf } from './labels.ts';
import { type Found, isInLiteral, matchAt, type SecretKind } from './rule.ts';
import { isOpaque, isPlaceholder, readsAsSentence, readsAsWords } from './shape.ts';

const JUDGED = 200;
const SCHEME = /^(?:bearer|token|api-?key|bot|oauth) +/i;
const BARE = /(?:(?:bearer|token) +)?(?:\*\*|["'`])?([^\s"'`\\,;&<>()[\]{}|]{1,16384})/diy;
/** A password may hold any sign, so it ends only where the next setting starts. */
const BARE_PASSWORD = /(?:\*\*|["'](?=\w))?((?:(?![,;&][\w.-]{1,40}[=:]|<\/|\\{1,16}[nr"])[^\s"'`]){1,500})/dy;
const WORDS_TO_LINE_END = /([^\s"'`#;]{1,80}(?: [^\s"'`#;]{1,80}){1,9})(?=[ \t]*(?:[#;\r\n]|$))/dy;
/** `config.token`, `getToken()` and `env["TOKEN"]`, in code that a message or a trace quotes. */
const EXPRESSION =
  /[(!]?(?:await |new )?[A-Za-z_$][A-Za-z_]{0,60}\d{0,2}(?:(?:\??\.[A-Za-z_]{1,60}\d{0,2}){1,9}(?![\w.@!-])|[([])/y;
/** An address, a path, a key's block, a date, a pattern, or what lies between two strings, as in 'token=' + token + '&'. */
const OTHER_VALUE =
  /^(?:https?:\/\/|\.{0,2}\/[a-z]+\/|-----BEGIN|\d{4}-\d\d-\d\d(?:T|$)|[\s,)\]}:;])|^\(?(?:\[\^|\?|\\[wdS]|\.[*+])|^[+.].*[+,(]$/;
/** The rest of a field's name, as in `appSecret` and `x-api-key`. */
const NAME_WORDS =
  /^(?:x|app|api|client|access|refresh|auth|user|id|db|new|old|current|confirm|session|csrf|webhook|signing|private|secret|password|passwd|token|key|[ _.-])+$/i;

export function settingIn(text: string, field: Field, isCode: boolean): Found | undefined {
  const { at, value: whole } = field.enclosed === undefined ? bareValue(text, field, isCode) : enclosedValue(field);
  // One long word may hold thousands of names, and each must not cost the whole of it.
  const value = whole.slice(0, JUDGED);
  if (value.length < 3 || isPlaceholder(value) || OTHER_VALUE.test(value) || readsAsSentence(value)) return undefined;
  // A quote that opens in one JSON string and closes in another.
  if (field.enclosed && /"[,:\]}]|"$/.test(whole)) return undefined;
  if (field.enclosed === undefined && !isOpaque(value)) {
    if (matchAt(EXPRESSION, text, at) || (isCode && !isInLiteral(text, at))) return undefined;
    if (/^[A-Za-z_ ]+$/.test(value) && !mayBeWord(text, field, at + value.length, value, isCode)) return undefined;
  }
  const kind: SecretKind = field.label === 'password' ? 'password' : field.label === 'key' ? 'api_key' : 'secret';
  return isSecret(field, value, isCode) ? { kind, at, value: whole } : undefined;
}

function enclosedValue({ at, enclosed = '' }: Field): { at: number; value: string } {
  const scheme = SCHEME.exec(enclosed)?.[0].length ?? 0;
  return { at: at + scheme, value: enclosed.slice(scheme) };
}

function bareValue(
  text: string,
  { at, label, tie, startsLine }: Field,
  isCode: boolean,
): { at: number; value: string } {
  const isPassword = label === 'password' && !isCode;
  const phrase = isPassword && startsLine && tie === 'assigned' ? matchAt(WORDS_TO_LINE_END, text, at) : null;
  const match =
    phrase && !readsAsSentence(phrase[0]) && /^[A-Za-z]+ /.test(phrase[0])
      ? phrase
      : matchAt(isPassword ? BARE_PASSWORD : BARE, text, at);
  const value = match?.[1] ?? '';
  // What closes the sentence or the brackets around it.
  const closing = /(?:[.,:;\\]|\*\*){0,3}$/.exec(value.slice(-6))?.[0].length ?? 0;
  const inner = value.slice(0, value.length - closing);
  return {
    at: match?.indices?.[1]?.[0] ?? at,
    value: /[([{<]/.test(inner) ? inner : inner.replace(/[)\]}>]{1,9}$/, ''),
  };
}

/** A plain word may be a variable in quoted code, or the start of a sentence. */
function mayBeWord(text: string, { name, label, at }: Field, end: number, value: string, isCode: boolean): boolean {
  if (/^[A-Z\d_]+$/.test(name) && text[at - 1] === '=') return true;
  const goesOn = /^ [a-z]/.test(text.slice(end, end + 2));
  return label === 'password' && !isCode && !goesOn && value.length >= 6 && !/pass|pwd/i.test(value);
}

function isSecret({ name, label, tie, isUnsure, enclosed }: Field, value: string, isCode: boolean): boolean {
  if (isUnsure || tie === 'near') {
    if (label === 'password' && /^(?=.*\d)(?=.*[a-z])(?=.*[!@#$%^&*])\S{8,}$/i.test(value)) return true;
    // An id, a hash or a path is as random as a key.
    const isId = /^[\da-f-]+$|^[a-z]{2,5}_/i.test(value);
    if (isUnsure && /[./:]/.test(value) && !/secret|api|password/i.test(name)) return false;
    const mayBeId =
      (label === 'token' && /[_-]/.test(value)) ||
      (isUnsure && !/secret|api|password|[a-z]_?key$/i.test(name) && tie !== 'said');
    return value.length >= 16 && isOpaque(value) && !(isId && mayBeId);
  }
  if (isOpaque(value)) return true;
  const isMixed = value.length >= 6 && /\d/.test(value) && /\D/.test(value);
  if (tie === 'listed') return isMixed && !readsAsWords(value);
  const isMarked = enclosed !== undefined || /[^A-Za-z_ -]/.test(value);
  if (tie === 'said') return isMixed || (label === 'password' && value.length >= 6 && isMarked);
  // The name of a field or of a variable.
  if (NAME_WORDS.test(value) || (/^[A-Z_]+$/.test(value) && (isCode || labelOf(value)))) return false;
  // In code, a text for people to read.
  if (/\s/.test(value)) return label !== 'token' && (!isCode || /\d/.test(value) || /^[A-Z\d_]+$/.test(name));
  // `THEME_KEY` is a key only by its capitals, which in code every constant has.
  if (isCode && readsAsWords(value) && labelOf(name.toLowerCase())?.isUnsure) return false;
  if (label === 'password') return true;
  if (label !== 'token') return isMixed || value.length >= (label === 'key' ? 8 : 6);
  // A lexer has tokens too.
  if (readsAsWords(value) && ((isCode && name === 'token') || value.includes('.'))) return false;
  return isMixed || value.length >= 16;
}
