import { RE2JS } from 're2js';
import { z } from 'zod';
import type { Failure } from '../failure.ts';
import { CHECK_FAILED, EXIT } from '../trace.ts';

const texts = z.array(z.string().min(1)).optional();
const patterns = z.array(z.string().min(1).max(2000).refine(isPattern, 'not a valid RE2 pattern')).optional();

/** A failure that a person states. It is there when all of these hold. */
export const failsWhenSchema = z.strictObject({
  exit_code: z.int().min(0).max(255).optional(),
  stdout_contains: texts,
  stderr_contains: texts,
  stdout_regex: patterns,
  stderr_regex: patterns,
});
export type FailsWhen = z.infer<typeof failsWhenSchema>;

/** What standard output is like when it is right. */
export const expectSchema = z.strictObject({
  non_empty: z.boolean().optional(),
  contains: texts,
  json: z.boolean().optional(),
  max_length: z.int().min(0).optional().describe('In code points'),
});
export type Expect = z.infer<typeof expectSchema>;

export interface Criteria {
  fails_when?: FailsWhen;
  expect?: Expect;
  unrelated_tests?: string[];
}

export interface CommandOutput {
  stdout: string;
  stderr: string;
  /** Absent where nobody kept it. */
  exit?: number;
  /** It was still running when its time ran out. */
  isStopped?: boolean;
}

interface Condition {
  says: string;
  holds: boolean;
}

/** The stated failure, if all of it holds. */
export function statedFailure(output: CommandOutput, stated: FailsWhen = {}): Failure | undefined {
  const all = conditionsOf(output, stated);
  if (all.length === 0 || !all.every(({ holds }) => holds)) return undefined;
  const message = all.map(({ says }) => says).join(', and ');
  return { exception_type: stated.exit_code ? EXIT : CHECK_FAILED, message, frames: [] };
}

export function conditionsOf(output: CommandOutput, stated: FailsWhen): Condition[] {
  const { exit_code: exit } = stated;
  return [
    ...(exit === undefined ? [] : [{ says: `exited with code ${exit}`, holds: output.exit === exit }]),
    ...(['stdout', 'stderr'] as const).flatMap((stream) => [
      ...(stated[`${stream}_contains`] ?? []).map((text) => ({
        says: `${stream} holds ${JSON.stringify(text)}`,
        holds: output[stream].includes(text),
      })),
      ...(stated[`${stream}_regex`] ?? []).map((pattern) => ({
        says: `${stream} matches /${pattern}/`,
        holds: RE2JS.compile(pattern, RE2JS.MULTILINE).matcher(output[stream]).find(),
      })),
    ]),
  ];
}

/** The checks that the output does not meet. No message quotes the output, which may differ between runs. */
export function unmetChecks({ stdout }: CommandOutput, expect: Expect = {}): Failure[] {
  const { non_empty, contains = [], json, max_length: most } = expect;
  return [
    non_empty && stdout.trim() === '' && 'stdout is empty',
    ...contains.map((text) => !stdout.includes(text) && `stdout lacks ${JSON.stringify(text)}`),
    json && !isJson(stdout) && 'stdout is not valid JSON',
    most !== undefined && stdout.length > most && [...stdout].length > most && `stdout is over ${most} characters long`,
  ].flatMap((message) => (message ? [{ exception_type: CHECK_FAILED, message, frames: [] }] : []));
}

export function isPattern(pattern: string): boolean {
  try {
    RE2JS.compile(pattern);
    return true;
  } catch {
    return false;
  }
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text.replace(/^\ufeff/, ''));
    return true;
  } catch {
    return false;
  }
}
