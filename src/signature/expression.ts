// The code that a trace points at, spelled so that layout and quotes play no part.
import { createHash } from 'node:crypto';
import { type Token, tokenizer } from 'acorn';
import type { TraceFrame } from './trace.ts';

const LONGEST = 300;
const PYTHON_LITERAL = /("""|'''|"|')((?:\\.|(?!\1)[^\\])*)(?:\1|$)|#.*|\b\d{5,}\b/g;
const CLOSING = [')', ']'];
const OPENING = ['(', '['];

interface Word {
  text: string;
  start: number;
  isName: boolean;
}

/**
 * The chain of fields and calls that ends at a column of a line of JavaScript, counted from 0. One line is no program,
 * so it is read by its tokens. Undefined where no such chain is there.
 */
export function expressionAt(line: string, column: number, message: string): string | undefined {
  const words = wordsOf(line);
  const found = words.findIndex(({ start }) => start === column);
  const at = words[found]?.text === 'throw' || words[found]?.text === '.' ? found + 1 : found;
  const word = words[at];
  if (word?.text === 'new') return `new ${lastNameAfter(words, at)}`;
  // A failed assignment points at its sign.
  const last = word?.text === '=' ? at - 1 : word?.text === '[' ? partnerOf(words, at, 1) : at;
  if (!words[last]?.isName && words[last]?.text !== ']') return undefined;
  const field = /(?:reading|setting|(?:read|set) property) '([^']*)'/.exec(message)?.[1];
  // A paste that lost its indent has another word at that column.
  if (field !== undefined && words[last]?.isName && words[last]?.text !== field) return undefined;
  // Where reading the field failed, its arguments were never reached.
  const isCalled = words[last + 1]?.text === '(' && field === undefined;
  const end = isCalled ? Math.max(last, partnerOf(words, last + 1, 1)) : last;
  const start = startOfChain(words, last);
  if (start < 0) return undefined;
  const text = words.slice(start, end + 1).map((each) => each.text);
  // A compiler writes the call of an import as `(0, module.name)(...)`.
  return text
    .join('')
    .replace(/\(0,[\w$]+\.([\w$]+)\)/g, '$1')
    .slice(0, LONGEST);
}

/** What Python shows below a frame: a line, and since 3.11 marks under the part of it that failed. */
export function pythonCode(line: string, below = ''): Pick<TraceFrame, 'expression' | 'statement'> {
  const marks = /^( *)[~^]+$/.exec(below);
  const code = marks ? [...line].slice(marks[1]?.length, marks[0].length).join('') : line;
  const text = code
    .replace(PYTHON_LITERAL, (whole, _, content: string | undefined, at: number) =>
      whole.startsWith('#') ? '' : literal(content ?? whole, code[at - 1]),
    )
    .trim()
    .replace(/(?<!\w)\s+|\s+(?!\w)/g, '');
  if (text === '') return {};
  return marks ? { expression: text.slice(0, LONGEST) } : { statement: text.slice(0, LONGEST) };
}

/** A signature is passed around, and a literal may be a secret. Only a field's name is kept in the clear. */
function literal(content: string, before: string | undefined): string {
  if (before === '[' && /^[a-z_-]{1,24}\d?$/i.test(content)) return `"${content}"`;
  return `"#${createHash('sha256').update(content).digest('hex').slice(0, 4)}"`;
}

function wordsOf(line: string): Word[] {
  const words: Word[] = [];
  try {
    for (const token of tokenizer(line, { ecmaVersion: 'latest' })) {
      const before = words.at(-1);
      const text = spelled(token, line, before?.text);
      // TypeScript's `!` after a value is gone once it is compiled.
      if (text === '!' && before && endsValue(before)) continue;
      const isField = before?.text === '.' && token.type.keyword !== undefined;
      words.push({ text, start: token.start, isName: isField || token.type.label === 'name' || text === 'this' });
    }
  } catch {
    // A string or a comment goes on in the next line. What came before it stands.
  }
  return words;
}

function spelled(token: Token, line: string, before: string | undefined): string {
  const text = line.slice(token.start, token.end);
  if (token.type.label === 'string') return literal(text.slice(1, -1), before);
  const isValue = ['template', 'regexp'].includes(token.type.label) || /^\d{5}/.test(text);
  if (isValue) return literal(text, undefined);
  return text === '?.' ? '.' : text;
}

function endsValue({ isName, text }: Word): boolean {
  return (isName && !['await', 'yield', 'of'].includes(text)) || CLOSING.includes(text);
}

/** -1 where it starts on an earlier line. */
function startOfChain(words: Word[], last: number): number {
  for (let at = last; ; ) {
    const isBracket = CLOSING.includes(words[at]?.text ?? '');
    const first = isBracket ? partnerOf(words, at, -1) : at;
    if (first < 0) return -1;
    const before = words[first - 1];
    if (before?.text === '.') at = first - 2;
    else if (isBracket && before && endsValue(before) && !endsCondition(words, first - 1)) at = first - 1;
    else return first;
  }
}

/** As in `if (ready) [a][0].name`, where the brackets are no call. */
function endsCondition(words: Word[], at: number): boolean {
  return words[at]?.text === ')' && /^(?:if|for|while)$/.test(words[partnerOf(words, at, -1) - 1]?.text ?? '');
}

/** The other end of a bracket, or -1 where that is on another line. */
function partnerOf(words: Word[], from: number, step: 1 | -1): number {
  let depth = 0;
  for (let at = from; words[at]; at += step) {
    const { text } = words[at] as Word;
    depth += Number(OPENING.includes(text)) - Number(CLOSING.includes(text));
    if (depth === 0) return at;
  }
  return -1;
}

/** A class may be reached through its module. */
function lastNameAfter(words: Word[], from: number): string {
  let at = from + 1;
  while (words[at + 1]?.text === '.') at += 2;
  return words[at]?.isName ? (words[at] as Word).text : '';
}
