import { eachStart } from '../language.ts';
import { paragraph, seek } from '../lines.ts';
import { parseFrame } from '../node-frames.ts';
import { splitHeadline } from '../node-headline.ts';
import { asCause, BOUNDARY, type TraceFrame, traceAt } from '../trace.ts';

const TITLE = /^\s*FAIL +\S|^⎯+ (?:Unhandled Rejection|Uncaught Exception|Unhandled Error) ⎯/;
const LONGEST_REPORT = 1000;

/** A ` FAIL ` section, or an error that no test caught. */
export const vitest = eachStart((lines, title) => {
  if (!TITLE.test(lines[title] as string)) return undefined;
  const start = title + 1;
  if (!splitHeadline(lines[start] ?? '', true)) return undefined;
  const end = seek(
    lines,
    start,
    LONGEST_REPORT,
    (line) => /^⎯+(?:\[\d|$)/.test(line) || line === BOUNDARY || TITLE.test(line),
  );
  const body = lines.slice(start, end);
  const own = body.slice(
    0,
    seek(body, 0, Infinity, (line) => line.startsWith('Caused by: ')),
  );
  const frames = own.flatMap((line) => readFrame(line) ?? []).reverse();
  // The diff below a failed assertion is Vitest's, and no part of the message.
  const stack = seek(
    own,
    0,
    Infinity,
    (line) => readFrame(line) !== undefined || /^(?:- Expected|Expected: )/.test(line),
  );
  const headline = splitHeadline(paragraph(own.slice(0, stack)), true);
  if (!headline || frames.length === 0) return undefined;
  const causes = body.flatMap((line) => (line.startsWith('Caused by: ') && splitHeadline(line.slice(11), true)) || []);
  // The file comes first, and is in the frames.
  const test = / > (.+)/.exec(lines[title] as string)?.[1];
  const trace = traceAt(start, headline.type, headline.message, { frames, test, causes: causes.map(asCause) });
  return { trace, span: [title, end], isTest: true };
});

function readFrame(line: string): TraceFrame | undefined {
  const [, label, place] = /^\s*❯ (?:(.{1,300}) )?(\S+:\d+:\d+)$/.exec(line) ?? [];
  return place ? parseFrame(label ? `at ${label} (${place})` : `at ${place}`) : undefined;
}
