import { eachStart } from '../language.ts';
import { above, indentOf, paragraph, seek } from '../lines.ts';
import { parseFrame } from '../node-frames.ts';
import { NodeTraceReader } from '../node-traces.ts';
import { type Trace, traceAt } from '../trace.ts';

const LONGEST_REPORT = 2000;

/** A `not ok` of node:test, with the YAML below it. */
export const tap = eachStart((lines, start, floor) => {
  const title = lines[start] as string;
  if (!/^\s*not ok \d/.test(title) || lines[start + 1]?.trim() !== '---') return undefined;
  const margin = indentOf(lines[start + 1] as string);
  const isKey = (line: string): boolean => line !== '' && indentOf(line) <= margin;
  const end = seek(lines, start + 2, LONGEST_REPORT, (line) => isKey(line) && !/^\s*\w+:/.test(line));
  const body = lines.slice(start + 2, end);
  const field = (key: string): string | undefined => {
    const at = body.findIndex((line) => isKey(line) && line.startsWith(`${key}: `, margin));
    const value = body[at]?.slice(margin + key.length + 2);
    if (value === '|-') return paragraph(body.slice(at + 1, seek(body, at + 1, Infinity, isKey)));
    return value?.replace(/^(['"`])(.*)\1$/, '$2').replace(/\\(['\\])/g, '$1');
  };
  const [message, code] = [field('error'), field('code')];
  // A suite fails because a test in it did, and a test that is still to do may fail.
  if (message === undefined || field('failureType') === 'subtestsFailed' || / # (?:TODO|SKIP)/i.test(title))
    return { span: [start, end] };
  // Of a file that crashed, the report says only "test failed", as it would of any other crash.
  const crash = field('exitCode') === undefined ? undefined : crashAbove(lines, start, floor);
  if (crash) return { trace: { ...crash, line: start + 1 }, span: [start, end], isTest: true };
  const frames = (field('stack') ?? '').split('\n').flatMap((line) => parseFrame(`at ${line}`) ?? []);
  const test = / - (.+)/.exec(title)?.[1]?.replace(/\\([#\\])/g, '$1');
  const rest = { frames: frames.reverse(), test, ...(code && code !== 'ERR_TEST_FAILURE' && { code }) };
  return { trace: traceAt(start, field('name') ?? 'Error', message, rest), span: [start, end], isTest: true };
});

/** What a test file wrote to stderr is in the comments above its result. */
function crashAbove(lines: string[], start: number, floor: number): Trace | undefined {
  const near = above(lines, start, floor).map((at) => (lines[at] as string).trimStart());
  const end = near.findIndex((line) => !line.startsWith('#'));
  const reader = new NodeTraceReader();
  for (const line of near.slice(0, end < 0 ? undefined : end).reverse())
    reader.push(line.slice(2).replace(/\\([#\\])/g, '$1'));
  return reader.end().findLast(({ crashed }) => crashed);
}
