import { NOTEBOOK } from '../python-frames.ts';
import { START_WITH_SHORT_TYPES } from '../python-traces.ts';
import type { LogLine, Repair } from '../wrapper.ts';

const HEAD = /^(?:-{20,} ?)?[A-Za-z_][\w.]{0,200} +Traceback \(most recent call last\)$/;
const CALL = String.raw`(?<name>[\w.<>]{1,300}?|<cell line: \d+>)(?:\(.*)?`;
const FRAMES = [
  new RegExp(String.raw`^(?:Cell|Input) In ?\[[\d ]*\](?:, line (?<line>\d+))?(?:, in ${CALL})?$`),
  new RegExp(String.raw`^File (?<path>[^"\s].{0,1000}?):(?<line>\d+)(?:, in ${CALL})?$`),
  // Before IPython 8, and in Colab.
  new RegExp(String.raw`^(?<path><[\w-]{1,80}>|(?:[/~]|[A-Za-z]:\\).{1,1000}?\.py[cx]?) in ${CALL}$`),
];
const POINTED = /^\s*-+> ?\d+ /;
/** Numbered source, the mark for what an editor left out, and blank lines. */
const SOURCE = /^(?:\s|-*> ?\d|\d+(?: |$)|\(?\.\.\.\)?$|$)/;

/** IPython, and so Jupyter, prints a traceback in a layout of its own, with no module before a type's name. */
export const ipython: Repair = (lines) => {
  const result: LogLine[] = [];
  let indent: number | undefined;
  for (const [at, line] of lines.entries()) {
    const body = line.text.trimStart();
    const frame = frameIn(body);
    const isHead = body.endsWith('call last)') && HEAD.test(body);
    // A paste may start in the middle.
    const startsHere = isHead || (indent === undefined && frame !== undefined && pointsAtSource(lines, at));
    if (startsHere) {
      indent = line.text.length - body.length;
      result.push({ ...line, text: START_WITH_SHORT_TYPES });
    }
    if (indent === undefined) result.push(line);
    else if (frame) result.push({ ...line, text: frame });
    else if (POINTED.test(line.text)) result.push({ ...line, text: line.text.replace(POINTED, '    ') });
    else if (!isHead && !SOURCE.test(line.text.replace(/^ +/, (spaces) => spaces.slice(indent)))) {
      result.push({ ...line, text: body });
      indent = undefined;
    }
  }
  return result;
};

/** As Python itself would print it. */
function frameIn(text: string): string | undefined {
  if (!/^(?:File |Cell In|Input In|[/~<]|[A-Za-z]:\\)/.test(text)) return undefined;
  const match = FRAMES.map((pattern) => pattern.exec(text)).find(Boolean);
  if (!match) return undefined;
  const { path = NOTEBOOK, line = '0', name = '<module>' } = match.groups ?? {};
  return `  File "${path}", line ${line}, in ${name.split('.').at(-1)}`;
}

function pointsAtSource(lines: LogLine[], at: number): boolean {
  return lines.slice(at + 1, at + 40).some(({ text }) => POINTED.test(text));
}
