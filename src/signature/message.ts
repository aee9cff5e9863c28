import { runInNewContext } from 'node:vm';
import { RE2JS } from 're2js';
import { codeOf } from '../core/errors.ts';
import type { Signature } from './failure.ts';
import { plainMessage } from './plain-message.ts';
import { translatePythonRegex } from './python-regex.ts';

const LONGEST_MESSAGE = 65_536;
const DEADLINE_MS = 2000;

type Pattern = Pick<Signature, 'comparator_version' | 'message_regex'>;

// A verdict asks the same question several times, and a pattern that backtracks takes the whole deadline each time.
const answers = new WeakMap<Pattern, Map<string, boolean | undefined>>();
let latest: RE2JS | undefined;

/** Whether the pattern is found in the message; undefined where that took too long. Throws for an invalid pattern. */
export function findsMessage(pattern: Pattern, message: string): boolean | undefined {
  const text = message.slice(0, LONGEST_MESSAGE);
  if (pattern.comparator_version >= 3) {
    if (latest?.pattern() !== pattern.message_regex) latest = RE2JS.compile(pattern.message_regex);
    const compiled = latest;
    return [...new Set([text, plainMessage(text)])].some((each) => compiled.matcher(each).find());
  }
  const known = answers.get(pattern) ?? new Map();
  answers.set(pattern, known);
  if (!known.has(text)) known.set(text, searchWithDeadline(translatePythonRegex(pattern.message_regex), text));
  return known.get(text);
}

/** The runs of plain text in a pattern, in order, with their white space as single spaces. */
export function literalText(pattern: string): string[] {
  const token =
    /\\s\+|\\([^A-Za-z\d])|\\[pPN]\{[\w ]*\}|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{[\d,]+\}|\(\?(?:P?<\w+>|[a-z-]*[:)]?)|[.^$*+?()|]/gs;
  const text = pattern.replace(token, (whole, escaped?: string) => escaped ?? (whole === '\\s+' ? ' ' : '\0'));
  return text
    .split('\0')
    .map((piece) => piece.replace(/\s+/g, ' ').trim())
    .filter((piece) => /[\p{L}\p{N}]/u.test(piece));
}

function searchWithDeadline(regex: RegExp, text: string): boolean | undefined {
  try {
    return runInNewContext('regex.test(text)', { regex, text }, { timeout: DEADLINE_MS });
  } catch (error) {
    if (codeOf(error) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    return undefined;
  }
}
