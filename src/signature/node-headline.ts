import { indentOf } from './lines.ts';
import { BOUNDARY, type Trace } from './trace.ts';

// `Type: message`, `Type [CODE]: message` or `Class [Name]: message`, perhaps after a logger's own words.
const HEADER =
  /(?:^|[\s[(])((?:[A-Z][\w$]{0,80})?(?:Error|Exception)|[A-Z_][\w$]{0,80}(?= \[\w{0,80}Error\]))(?: \[([\w$]{1,80})\])?(?::(?: |$)|$)/;
const ANY_TYPE_HEADER = /^\s*([A-Za-z_$][\w$]{0,80})(?: \[([\w$]{1,80})\])?: /;
// A class with a name of its own, such as `CardDeclined`, after a logger's words.
const OWN_NAME = /(?:^|\s)([A-Z][a-z\d]{1,40}[A-Z][\w$]{1,60})(?: \[([\w$]{1,80})\])?: /;
// The runtime's own classes say less than an error's name, and so do a minifier's.
const IDLE_CLASS = /^(?:(?:Type|Range|Syntax|Reference|URI|Eval|Aggregate|System|Node)?Error|DOMException|.{1,2})$/;
const NO_ERROR = /\(node:\d+\) |Emitted 'error' event|^\s*(?:Trace|\w*Warning)(?::|$)/;
// What may stand before an error that has no stack: nothing, a tag, a label, or a word that announces one.
const ANNOUNCED = /(?:^|[:\]]| -|\b(?:failed|failure|error|exception|rejection|uncaught|caught|fatal))\s*\[?$/i;
const TEST_TITLE = /^\s*(?:[✓✔√○↓#]|ok \d|PASS)|\b(?:PASSED|SKIPPED|XFAIL)\b|^\s*(?:\/\/|\* |- )/;

export type Headline = Pick<Trace, 'type' | 'className' | 'message' | 'code'>;
/** `index` is that of its first line. */
type Found = Headline & { index: number; crashed: boolean };

/** Looks for the start of the error among the lines before its first frame. */
export function findHeadline(lines: string[]): Found | undefined {
  const read = (index: number, pattern: RegExp, crashed = false): Found | undefined => {
    const headline = index < 0 ? undefined : readHeadline(lines.slice(index), pattern, crashed);
    return headline && { ...headline, index, crashed };
  };
  // A crash prints the source line and a caret first: the error starts right after, whatever its message holds.
  const caret = lines.findLastIndex((_, index) => isBanner(lines, index));
  const start = caret < 0 ? -1 : lines.findIndex((line, index) => index > caret && line !== '');
  const crash = read(start, ANY_TYPE_HEADER, true) ?? read(start, HEADER, true);
  if (crash) return crash;

  const last = lines.length - 1;
  const nearest = lines.findLastIndex((line) => HEADER.test(line));
  if (
    lines
      .slice(Math.max(0, nearest))
      .some((line, i, rest) => (nearest >= 0 || i === rest.length - 1) && NO_ERROR.test(line))
  )
    return undefined;
  const isCutOff = nearest < 0 || lines.includes(BOUNDARY, nearest);
  // A message may end with a field such as `RequestId: 7`, which is no class.
  const isField = /^\s|^\w*(?:Id|ID|Code|Time|Name|Type|Status|Message|Url|Key|Value|Date): /.test(lines[last] ?? '');
  const named = isCutOff || (nearest < last && !isField) ? read(last, OWN_NAME) : undefined;
  return named ?? (nearest < 0 ? read(last, ANY_TYPE_HEADER) : read(introducing(lines, nearest), HEADER));
}

/** Whether the frames below these lines belong to a warning or a note, and to no error. */
export function isAside(lines: string[]): boolean {
  return lines.some((line) => NO_ERROR.test(line));
}

/** A line that is an error, as opposed to one that speaks of an error. */
export function readStackless(line: string): Headline | undefined {
  const text = line.replace(/^\s*`(.*)`$/, '$1');
  const match = HEADER.exec(text);
  if (!match || TEST_TITLE.test(text) || NO_ERROR.test(text)) return undefined;
  const before = text.slice(0, match.index + match[0].indexOf(match[1] as string));
  const headline = ANNOUNCED.test(before.slice(-40).trimStart()) ? readHeadline([text], HEADER, false) : undefined;
  return headline &&
    /\p{L}/u.test(headline.message) &&
    !/^(?:null|none|nil|<nil>|undefined|false)$/i.test(headline.message)
    ? headline
    : undefined;
}

/** A text that starts with its type. Unless `isSure`, only a name that looks like a class is taken for one. */
export function splitHeadline(text: string, isSure = false): Headline | undefined {
  const lines = text.split('\n');
  const pattern = [HEADER, isSure ? ANY_TYPE_HEADER : OWN_NAME].find(
    (each) => each.exec(lines[0] as string)?.index === 0,
  );
  return pattern && readHeadline(lines, pattern, true);
}

/** An assertion's diff has carets too, but no `file:line` above them. */
export function isBanner(lines: string[], index: number): boolean {
  if (!/^\s*\^+$/.test(lines[index] as string)) return false;
  return index < 2 || lines.slice(Math.max(0, index - 4), index - 1).some((line) => /\S:\d+$/.test(line));
}

/** A message that ends its first line with a colon may go on to list other errors. */
function introducing(lines: string[], nearest: number): number {
  const floor = lines.lastIndexOf(BOUNDARY, nearest);
  const outer = lines.findIndex((line, i) => i > floor && i < nearest && /^\w*(?:Error|Exception): .+:$/.test(line));
  return outer < 0 ? nearest : outer;
}

function readHeadline([first = '', ...rest]: string[], pattern: RegExp, isExact: boolean): Headline | undefined {
  let match = pattern.exec(first);
  if (!match) return undefined;
  let text = first.slice(match.index + match[0].length);
  // In `console.error('Error:', error)` the first word is the program's label.
  const inner = !isExact && match[1] === 'Error' ? HEADER.exec(text) : null;
  if (inner?.index === 0) {
    match = inner;
    text = text.slice(inner[0].length);
  }
  // An error with no stack is printed in brackets.
  if (match[0].startsWith('[')) text = text.replace(/\]( \{|,)?$/, '');
  const [, printed = '', bracket] = match;
  const isCode = bracket !== undefined && /^[A-Z][A-Z0-9_]+$/.test(bracket);
  // A built-in error from a worker thread is tagged so.
  const isCloned = bracket === 'Error' && /^(?:Type|Range|Syntax|Reference|URI|Eval)Error$/.test(printed);
  const hasOwnName = bracket !== undefined && !isCode && !isCloned;
  const margin = indentOf(first);
  const own = rest.includes(BOUNDARY) ? rest.slice(0, rest.indexOf(BOUNDARY)) : rest;
  const more = own.map((line) => line.slice(Math.min(margin, indentOf(line))));
  return {
    type: hasOwnName ? bracket : printed,
    ...(hasOwnName && !IDLE_CLASS.test(printed) && { className: printed }),
    message: [text, ...more].join('\n').trim(),
    ...(isCode && { code: bracket }),
  };
}
