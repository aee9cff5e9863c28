import { holdsStack } from '../languages.ts';
import type { Wrapper } from '../wrapper.ts';

const ESCAPE = /\\(?:u([\da-fA-F]{4})|x([\da-fA-F]{2})|([nrt"'\\/]))/g;
const LETTERS: Record<string, string> = { n: '\n', r: '\r', t: '\t' };
const STRING = /"((?:[^"\\]|\\.)*)("?)/g;
/** What `traceback.format_exception` returns, printed as it is. */
const PYTHON_LIST = /\['Traceback \(most recent call last\):\\n', /;
// A stack inside an error's message or property is data that the error carries.
const CARRIED = /^[^\\]{0,300}(?:Error|Exception)\]?: [^\\]{0,300}\{["']|^\s+(?!stack: )\w+: '|^\s+'/;

/** A whole stack on one line, its line breaks written as `\n`, or as syslog's `#012`. */
export const escaped: Wrapper = (text) => {
  if (text.includes('#012')) {
    const decoded = text.replace(/#0(1[125]|33)/g, (_, octal: string) =>
      String.fromCharCode(Number.parseInt(octal, 8)),
    );
    if (holdsStack(decoded)) return [{ text: decoded }];
  }
  if (!text.includes('\\n') && !text.includes('\\r')) return undefined;
  const list = PYTHON_LIST.exec(text)?.index;
  if (list !== undefined) return [{ text: decode(text.slice(list + 2).replace(/(?<=\\n)['"](?:, ['"]|\].*)/g, '')) }];
  const decoded = decode(text);
  // What was escaped twice shows its stack only at the second go.
  const hasStack = (each: string): boolean => holdsStack(each) || holdsStack(decode(each));
  if (!hasStack(decoded) || (!/^\s*[[{"]/.test(text) && CARRIED.test(text.slice(0, 1000)))) return undefined;
  // In logfmt, or in JSON that was cut short, the stack is one value among others.
  const values = [...text.matchAll(STRING)]
    .filter(
      ({ index, 2: closed }) =>
        (closed || text[0] === '{') && /(?:^|[=:,[] ?)$/.test(text.slice(Math.max(0, index - 2), index)),
    )
    .map((match) => decode(match[1] as string))
    .filter(hasStack);
  if (values.length > 0) return values.map((value) => ({ text: value, isStamped: true }));
  return [{ text: /^\s*(?:b|stack: )?'/.test(text) ? decoded.replace(/^[^']*'|',?$/g, '') : decoded }];
};

export function decode(text: string): string {
  return text.replace(ESCAPE, (_, long?: string, short?: string, letter: string = '') => {
    const code = long ?? short;
    return code ? String.fromCharCode(Number.parseInt(code, 16)) : (LETTERS[letter] ?? letter);
  });
}
