import type { Wrapper } from '../wrapper.ts';

// An escape character may itself have been escaped, by syslog, `cat -v` or a web page.
const ESCAPE = String.raw`(?:\x1b|#033|\^\[|␛)`;
const CONTROL = new RegExp(
  String.raw`${ESCAPE}\[[\d;?]{0,40}[A-Za-z]|\x1b\][^\x07\x1b]{0,2000}(?:\x07|\x1b\\)|(?<!['"])\ufeff|\x00`,
  'g',
);
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const ANY = /[\x1b\r\xa0\ufeff\x00␛]|#033|\^\[\[/;

/** Colour codes, carriage returns, byte-order marks, and the no-break spaces of web forms. A quoted mark is the error's own. */
export const terminal: Wrapper = (text) => {
  if (!ANY.test(text)) return undefined;
  const plain = text.replace(CONTROL, '').replaceAll('\u00a0', ' ').split('\r');
  while (plain.length > 1 && plain.at(-1) === '') plain.pop();
  const joined = plain.join('\n');
  return joined === text ? undefined : [{ text: joined }];
};
