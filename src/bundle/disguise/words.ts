// Tells the values in a text from its structure, whether that is JSON, markup, a form or an address, whole or cut off.
import { base64Like, textInBase64 } from '../../core/base64.ts';
import { keysOfMaps } from './maps.ts';
import { isPlain } from './plain-words.ts';

const NAME = String.raw`[A-Za-z_$@][A-Za-z_.:-]{0,80}\d{0,3}`;
const keyIn = (quote: string): string =>
  String.raw`${quote}(?<=(?:^|[{,])(?:\s|\\[nrt])*${quote})${NAME}${quote}\s{0,9}:`;
/** In any text. */
const STRUCTURE = [
  keyIn('"'),
  `(?<=[?&])${NAME}=`,
  String.raw`&(?:amp|lt|gt|quot|apos|nbsp|#\w{1,7});`,
  String.raw`\d(?:\.\d+e[+-]?|e[+-])\d{1,3}\b`,
];
const ESCAPE = String.raw`\\u00[0-7][\da-f]|\\[^u]|%[0-7][\da-f]`;
/** Only in a text that has the sign of their format. Elsewhere, `<Ada>` or `'Ada':` is part of a value. */
const FORMATS: [sign: RegExp, structure: string][] = [
  [/\{(?:\s|\\[nrt])*\\"/, keyIn(String.raw`\\"`)],
  [/^[\s[]*\{\s*'/, keyIn("'")],
  [/^\s*<[\s\S]*(?:<\/|\/>)|^\s*<[?!]/, String.raw`</?${NAME}(?=[\s/>])|(?<=\s)${NAME}=(?=["'])|(?<=&amp;)${NAME}=`],
  [/^(?:[a-z][\w.-]*=|<http|[\w.-]+=\S*&)/, String.raw`(?<=^|; ?)${NAME}=(?=[^=\s])`],
];
const DATE = String.raw`\d{4}-[01]\d-[0-3]\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z?)?`;
/** In a list or a row, commas part one number from the next. */
const THOUSANDS = String.raw`(?<![[,])\d{1,3}(?:,\d{3}){1,5}(?:\.\d+)?(?!,\d|\])`;
const DIGITS = String.raw`${THOUSANDS}|\d+(?:[ .-]\d+)+`;
const LETTER = String.raw`(?:[\p{L}\p{N}\p{M}]|\\u(?!00[0-7]|feff)[\da-f]{4}|%[89a-f][\da-f])`;
const WORD = new RegExp(`(?:${DATE}|${DIGITS})(?!${LETTER})|${LETTER}{1,4000}`, 'giu');
const BASE64 = /(?<![\w+/\\-])[\w+/-]{16,}={0,2}/g;
const TOKENS = new Map<string, RegExp>();

export const IS_DATE = new RegExp(`^${DATE}$`, 'i');

/** The text with `change` applied to each word of its values. Names of fields, tags and parameters are no values. */
export function mapWords(text: string, change: (word: string) => string): string {
  const [tokens, keys] = [tokensOf(text), keysOfMaps(text)];
  const inToken = (token: string, word?: string): string => {
    if (word !== undefined) return change(word);
    return keys.size > 0 && keys.has(token.split('"')[1] ?? '') ? token.replace(WORD, change) : token;
  };
  let [result, end] = ['', 0];
  // Taken for one word, base64 would no longer decode, and a run would keep all that it holds.
  for (const { 0: run, index } of text.matchAll(BASE64)) {
    const inside = textInBase64(run);
    if (inside === undefined) continue;
    const changed = mapWords(inside, change);
    result += text.slice(end, index).replace(tokens, inToken) + (changed === inside ? run : base64Like(run, changed));
    end = index + run.length;
  }
  return result + text.slice(end).replace(tokens, inToken);
}

function tokensOf(text: string): RegExp {
  const own = FORMATS.flatMap(([sign, structure]) => (sign.test(text) ? structure : []));
  const source = [...STRUCTURE, ...own, ESCAPE, `(${WORD.source})`].join('|');
  const tokens = TOKENS.get(source) ?? new RegExp(source, 'giu');
  TOKENS.set(source, tokens);
  return tokens;
}

/** The keys of the words in these texts' values, each once. */
export function valueWords(texts: Iterable<string>): Set<string> {
  const words = new Set<string>();
  const note = (word: string): string => {
    words.add(keyOf(word));
    return word;
  };
  for (const text of texts) mapWords(text, note);
  return words;
}

/** The same, with the words of their names too. */
export function allWords(texts: string[]): Set<string> {
  return valueWords(texts.flatMap((text) => [text, text.replace(/[^\p{L}\p{N}\p{M}]+/gu, '|')]));
}

/** The text with an x for each word that is not among the `shown`, whatever its place. A small number stays. */
export function masked(text: string, shown: ReadonlySet<string>): string {
  const isShown = (word: string): boolean => shown.has(keyOf(word)) || (/^\d/.test(word) && isPlain(word));
  return text.replace(WORD, (word) => (isShown(word) ? word : 'x'));
}

/** The same for a word however it is escaped or capitalised. */
export function keyOf(word: string): string {
  return unescaped(word).toLowerCase();
}

export function unescaped(word: string): string {
  return word
    .replace(/\\u([\da-f]{4})/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/(?:%[\da-f]{2})+/gi, (bytes) => Buffer.from(bytes.replaceAll('%', ''), 'hex').toString());
}
