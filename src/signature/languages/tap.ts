import { eachStart } from '../language.ts';
import { indentOf, paragraph, seek } from '../lines.ts';
import { parseFrame } from '../node-frames.ts';
import { traceAt } from '../trace.ts';

const LONGEST_REPORT = 2000;

/** A `not ok` of node:test, with the YAML below it. */
export const tap = eachStart((lines, start) => {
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
  const frames = (field('stack') ?? '').split('\n').flatMap((line) => parseFrame(`at ${line}`) ?? []);
  const rest = { frames: frames.reverse(), ...(code && code !== 'ERR_TEST_FAILURE' && { code }) };
  return { trace: traceAt(start, field('name') ?? 'Error', message, rest), span: [start, end], isTest: true };
});
