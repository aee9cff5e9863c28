import { eachStart } from '../language.ts';
import { paragraph, seek } from '../lines.ts';
import { parseFrame } from '../node-frames.ts';
import { splitHeadline } from '../node-headline.ts';
import { asCause, BOUNDARY, CHECK_FAILED, type Trace, traceAt } from '../trace.ts';

const TITLE = /^\s*● (.+)$/;
const END = /^\s*(?:● |(?:PASS|FAIL) +\S|Test Suites: |Summary of all failing tests)/;
const SOURCE = /^\s*(?:> *)?\d+ \|/;
const LONGEST_REPORT = 1000;

/** A `● test name` section. */
export const jest = eachStart((lines, start) => {
  const title = TITLE.exec(lines[start] as string)?.[1];
  if (!title) return undefined;
  const limit = seek(lines, start + 1, LONGEST_REPORT, (line) => END.test(line) || line === BOUNDARY);
  // What tests logged is none of their failures.
  if (title === 'Console') return { span: [start, limit] };
  const end = seek(
    lines,
    start + 1,
    limit - start - 1,
    (line) => /^\S/.test(line) && /^\s/.test(lines[start] as string),
  );
  const sections: string[][] = [[]];
  for (const line of lines.slice(start + 1, end)) {
    if (/^\s*Cause:$/.test(line)) sections.push([]);
    else sections.at(-1)?.push(line);
  }
  const [trace, ...causes] = sections.map((section) => readError(start, section)) as [Trace, ...Trace[]];
  // Other programs print such bullets too, systemctl for one.
  if (trace.frames.length === 0 && title !== 'Test suite failed to run') return undefined;
  return { trace: { ...trace, causes: causes.map(asCause), test: title }, span: [start, end], isTest: true };
});

function readError(start: number, lines: string[]): Trace {
  const stack = seek(lines, 0, Infinity, (line) => SOURCE.test(line) || parseFrame(line) !== undefined);
  const text = paragraph(
    lines.slice(
      seek(lines, 0, stack, (line) => line !== ''),
      stack,
    ),
  );
  const first = seek(lines, stack, Infinity, (line) => parseFrame(line) !== undefined);
  const last = seek(lines, first, Infinity, (line) => !parseFrame(line));
  const frames = lines.slice(first, last).flatMap((line) => parseFrame(line) ?? []);
  // Jest prints no type for a failed expectation, and leaves out a plain `Error: `.
  const unnamed = { type: /^(?:expect|assert)[.(]/.test(text) ? CHECK_FAILED : 'Error', message: text };
  const { type, message, ...rest } = splitHeadline(text) ?? unnamed;
  return traceAt(start, type, message, { ...rest, frames: frames.reverse() });
}
