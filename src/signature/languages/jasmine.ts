import { eachStart } from '../language.ts';
import { LONGEST_MESSAGE_LINES, seek } from '../lines.ts';
import { parseFrame } from '../node-frames.ts';
import { splitHeadline } from '../node-headline.ts';
import { traceAt } from '../trace.ts';

const TITLE = /^\s*(?:\d+\) |Suite error: )(.+)/;
const LONGEST_REPORT = 1000;

/** A title with a `Message:` and a `Stack:`. A spec goes on after a failed expectation, and the first one counts. */
export const jasmine = eachStart((lines, title) => {
  const test = lines[title + 1]?.trim() === 'Message:' ? TITLE.exec(lines[title] as string)?.[1] : undefined;
  if (!test) return undefined;
  const start = title + 2;
  const stack = seek(lines, start, LONGEST_MESSAGE_LINES, (line) => line.trim() === 'Stack:');
  const end = seek(lines, stack + 1, LONGEST_REPORT, (line) => !/^\s+\S/.test(line));
  const own = seek(lines, stack + 1, end - stack - 1, (line) => line.trim() === 'Message:');
  const frames = lines.slice(stack + 1, own).flatMap((line) => parseFrame(line) ?? []);
  const text = lines
    .slice(start, stack)
    .map((line) => line.trim())
    .join('\n');
  const { type, message } = splitHeadline(text) ?? { type: 'AssertionError', message: text };
  return { trace: traceAt(start, type, message, { frames: frames.reverse(), test }), span: [title, end], isTest: true };
});
