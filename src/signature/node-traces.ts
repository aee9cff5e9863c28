import { stripVTControlCharacters } from 'node:util';
import { parseFrame } from './node-frames.ts';
import type { Trace, TraceFrame, TraceReader } from './trace.ts';

const LONGEST_LINE = 8000;
const LONGEST_MESSAGE_LINES = 100;
const MOST_FRAMES = 200;
const MOST_TRACES = 200;

// `Type: message`, `Type [CODE]: message` or `Class [Name]: message`, perhaps after a logger's own words.
const HEADER = /(?:^|[\s[(])((?:[A-Z][\w$]{0,80})?(?:Error|Exception))(?: \[([\w$]{1,80})\])?(?::(?: |$)|$)/;
const ANY_TYPE_HEADER = /^\s*([A-Za-z_$][\w$]{0,80})(?: \[([\w$]{1,80})\])?: /;
const CARET = /^\s*\^+\s*$/;

interface Line {
  text: string;
  number: number;
}

/** A trace whose frames or properties are still arriving. */
interface Open {
  trace: Trace;
  indent: number;
  inProperties: boolean;
  /** The indent of the innermost cause that was seen. */
  causeIndent: number;
}

export class NodeTraceReader implements TraceReader {
  #traces: Trace[] = [];
  #bare: Trace[] = [];
  #recent: Line[] = [];
  #open: Open | undefined;
  #number = 0;

  push(raw: string): void {
    const cut = raw.slice(0, LONGEST_LINE);
    const line = {
      text: (cut.includes('\x1b') ? stripVTControlCharacters(cut) : cut).trimEnd(),
      number: ++this.#number,
    };
    if (this.#open && this.#continue(this.#open, line.text)) return;
    this.#open = undefined;
    const frame = parseFrame(line.text);
    if (frame) this.#start(frame, line.text);
    else this.#remember(line);
  }

  /** Failures with a stack; where there is none, lines that only name a type and a message. */
  end(): Trace[] {
    return this.#traces.length > 0 ? this.#traces : this.#bare;
  }

  #remember(line: Line): void {
    if (this.#recent.push(line) > 2 * LONGEST_MESSAGE_LINES) this.#recent.splice(0, LONGEST_MESSAGE_LINES);
    const last = this.#traces.at(-1);
    if (last && this.#recent.length <= 2 && /^\s*Node\.js v\d/.test(line.text)) last.crashed = true;
    if (!/Error|Exception/.test(line.text)) return;
    const bare = readHeader([line], HEADER, false);
    if (bare?.message) keep(this.#bare, bare);
  }

  #start(frame: TraceFrame, text: string): void {
    const lines = this.#recent.slice(-LONGEST_MESSAGE_LINES);
    this.#recent = [];
    const trace = findHeader(lines);
    const open = {
      trace: trace ?? emptyTrace(),
      indent: indentOf(text),
      inProperties: text.endsWith(' {'),
      causeIndent: 0,
    };
    open.trace.frames.push(frame);
    this.#open = open;
    if (trace) keep(this.#traces, trace);
  }

  #continue(open: Open, text: string): boolean {
    if (open.inProperties) return this.#property(open, text);
    const frame = parseFrame(text);
    if (!frame && !/^\s*\.\.\. \d+ lines? matching cause stack trace \.\.\./.test(text)) return false;
    if (frame && open.trace.frames.length < MOST_FRAMES) open.trace.frames.unshift(frame);
    open.inProperties = text.endsWith(' {');
    return true;
  }

  /** The `{ code: ..., [cause]: ... }` block that Node prints after a stack. */
  #property(open: Open, text: string): boolean {
    const depth = indentOf(text) - Math.max(0, open.indent - 4);
    const body = text.trimStart();
    if (depth <= 0 && body !== '') {
      this.#open = undefined;
      return body.startsWith('}');
    }
    const { trace } = open;
    if (depth === 2) {
      trace.code = /^code: '([^']+)',?$/.exec(body)?.[1] ?? trace.code;
      const status = /^(?:status|statusCode): ([1-5]\d\d),?$/.exec(body)?.[1];
      if (status) trace.status = Number(status);
    }
    const cause = depth === open.causeIndent + 2 ? /^(?:\[cause\]|cause): (.*)$/.exec(body)?.[1] : undefined;
    const header = cause ? readHeader([{ text: cause, number: 0 }], HEADER, false) : undefined;
    if (header) {
      trace.causes.push({ exception_type: header.type, message: header.message });
      open.causeIndent = depth;
    }
    return true;
  }
}

/** Looks for the start of the error among the lines before its first frame. */
function findHeader(lines: Line[]): Trace | undefined {
  const last = lines.at(-1)?.text ?? '';
  if (/^\(node:\d+\) |Emitted 'error' event|^\s*Trace(:|$)/.test(last)) return undefined;
  // A crash prints the source line and a caret first: the error starts right after, whatever its message holds.
  const caret = lines.findLastIndex((line) => CARET.test(line.text));
  if (caret >= 0) {
    const rest = lines.slice(caret + 1);
    const start = rest.slice(
      Math.max(
        0,
        rest.findIndex((line) => line.text !== ''),
      ),
    );
    const trace = readHeader(start, ANY_TYPE_HEADER, true) ?? readHeader(start, HEADER, true);
    if (trace) return trace;
  }
  const start = lines.findLastIndex((line) => HEADER.test(line.text));
  const nearest = start < 0 ? undefined : readHeader(lines.slice(start), HEADER, false);
  // A class with a name of its own, such as `CardDeclined`, right above the frames.
  return nearest ?? readHeader(lines.slice(-1), ANY_TYPE_HEADER, false);
}

function readHeader(lines: Line[], pattern: RegExp, crashed: boolean): Trace | undefined {
  const [first, ...rest] = lines;
  let match = first && pattern.exec(first.text);
  if (!first || !match) return undefined;
  let text = first.text.slice(match.index + match[0].length);
  // In `console.error('Error:', error)` the first word is the program's label.
  const inner = !crashed && match[1] === 'Error' ? HEADER.exec(text) : null;
  if (inner?.index === 0) {
    match = inner;
    text = text.slice(inner[0].length);
  }
  // An error with no stack is printed in brackets.
  if (match[0].startsWith('[')) text = text.replace(/\]( \{|,)?$/, '');
  const [, printed = '', bracket] = match;
  const isCode = bracket !== undefined && /^[A-Z][A-Z0-9_]+$/.test(bracket);
  const margin = indentOf(first.text);
  const more = rest.map((line) => line.text.slice(Math.min(margin, indentOf(line.text))));
  return {
    ...emptyTrace(),
    type: bracket && !isCode ? bracket : printed,
    message: [text, ...more].join('\n').trim(),
    ...(isCode && { code: bracket }),
    crashed,
    line: first.number,
  };
}

function emptyTrace(): Trace {
  return { type: '', message: '', frames: [], causes: [], crashed: false, line: 0 };
}

/** A crash comes last, so the oldest are the ones to let go. */
function keep(traces: Trace[], trace: Trace): void {
  if (traces.push(trace) > MOST_TRACES) traces.shift();
}

function indentOf(text: string): number {
  return text.length - text.trimStart().length;
}
