import { pythonCode } from '../expression.ts';
import { eachStart } from '../language.ts';
import { indentOf, paragraph, seek, slashes } from '../lines.ts';
import { ownerOf } from '../python-frames.ts';
import { asCause, BOUNDARY, type Trace, type TraceFrame, traceAt } from '../trace.ts';

const TITLE = /^\s*_+ (?!_ )\S.* _+$/;
const END = /^\s*={3,} .* ={3,}$|^\s*-{3,} (?:Captured|generated|coverage)/;
const CHAINED = /^(?:The above exception was the direct cause|During handling of the above exception)/;
// The short style names the function. The long one shows its source, and at the end names the type.
const PLACE = /^((?:[A-Za-z]:)?[^\s:][^:]{0,500}\.pyx?|<[^>]{1,100}>):(\d+):(?: in (\S+)| ([\w.]+))?$/;
const HEADLINE = /^((?:\w+\.|<locals>\.)*[A-Za-z_]\w*)(?::(?: (.*))?)?$/;
const LONGEST_REPORT = 3000;

/** One test's section, in the long, short or mixed style. The native style is a plain traceback. */
export const pytest = eachStart((lines, start, floor) => {
  // The title may have been cut off with the head of the log.
  const isCutOff = start === 0 && floor === 0;
  if (!isCutOff && !TITLE.test(lines[start] as string)) return undefined;
  const end = seek(lines, start + 1, LONGEST_REPORT, (line) => TITLE.test(line) || END.test(line));
  const sections: string[][] = [[]];
  const isTitled = TITLE.test(lines[start] as string);
  const margin = isTitled ? indentOf(lines[start] as string) : 0;
  for (const whole of lines.slice(start, end)) {
    const line = whole.slice(Math.min(margin, indentOf(whole)));
    if (CHAINED.test(line)) sections.push([]);
    else if (line !== BOUNDARY) sections.at(-1)?.push(line);
  }
  const [trace, ...causes] = sections.reverse().map((section) => readError(start, section));
  if (!trace || trace.frames.length === 0) return undefined;
  trace.causes = causes.flatMap((cause) => (cause ? asCause(cause) : []));
  const first = isTitled ? start : seek(lines, start, end, (line) => /^E\s/.test(line) || PLACE.test(line));
  return { trace: { ...trace, line: first + 1 }, span: [first, end], isTest: true };
});

/** A line of the short summary, which may be all that was pasted. */
export const pytestSummary = eachStart((lines, at) => {
  const text = /^(?:FAILED )?\S+\.py::\S.{0,300}? - (.+)$/.exec(lines[at] as string)?.[1];
  const [, type, message = ''] = HEADLINE.exec(text?.replace(/^assert /, 'AssertionError: $&') ?? '') ?? [];
  return type ? { trace: traceAt(at, type, message), span: [at, at + 1], isTest: true } : undefined;
});

function readError(start: number, lines: string[]): Trace | undefined {
  const frames: TraceFrame[] = [];
  let defined: string | undefined;
  let named: string | undefined;
  let pointed: number | undefined;
  let inApp: { frame: TraceFrame; source: number | undefined } | undefined;
  for (const [at, line] of lines.entries()) {
    if (line.startsWith('> ')) pointed = at;
    defined ??= /^\s+(?:async )?def (\w+)\(/.exec(line)?.[1];
    const [, path, number, name = defined ?? '<module>', type] = PLACE.exec(line) ?? [];
    if (!path) continue;
    const frame = { path: slashes(path), name, line: Number(number) };
    frames.push(frame);
    // The short style has the source below the place.
    const isShort = line.endsWith(`: in ${name}`) && lines[at + 1]?.startsWith('    ');
    if (ownerOf(frame).kind === 'app') inApp = { frame, source: isShort ? at + 1 : pointed };
    [defined, named, pointed] = [undefined, type, undefined];
  }
  if (inApp?.source !== undefined)
    Object.assign(inApp.frame, pythonCode(` ${lines[inApp.source]?.slice(1)}`, lines[inApp.source + 1]));
  const marked = lines.filter((line) => /^E(?:\s|$)/.test(line)).map((line) => line.slice(1));
  // A SyntaxError shows its place first, indented.
  const margin = Math.min(...marked.filter(Boolean).map(indentOf));
  const [first, ...more] = paragraph(
    marked.slice(seek(marked, 0, Infinity, (line) => indentOf(line) === margin)),
  ).split('\n');
  if (!first) return undefined;
  const [
    ,
    type = named ?? (first.startsWith('assert ') ? 'AssertionError' : undefined),
    text = HEADLINE.test(first) ? '' : first,
  ] = HEADLINE.exec(first) ?? [];
  // What pytest adds to an assertion depends on its flags.
  const own = type === 'AssertionError' ? [] : more;
  return type ? traceAt(start, type, [text, ...own].join('\n'), { frames }) : undefined;
}
