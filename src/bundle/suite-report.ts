import { z } from 'zod';
import { formatVersion } from './format.ts';
import { caseSchema, expectationSchema } from './suite.ts';
import { verdictSchema } from './verdict.ts';

export const failOnSchema = z.enum(['new-failures', 'any-failures', 'never']);
export type FailOn = z.infer<typeof failOnSchema>;

const stateSchema = z.enum(['open', 'fixed', 'reopened']);
export type CaseState = z.infer<typeof stateSchema>;

/** The gravest first. */
export const effectSchema = z.enum([
  'brought_back',
  'other_failure',
  'undecided',
  'fixed',
  'still_open',
  'needs_patch',
  'still_fixed',
]);
export type Effect = z.infer<typeof effectSchema>;

const bugSchema = z.object({
  failure: z.string(),
  cases: z.array(z.object({ id: z.string(), effect: effectSchema })),
});
export type Bug = z.infer<typeof bugSchema>;

const text = z.string().nullable().default(null);

const caseResultSchema = z.object({
  id: z.string(),
  key: text,
  kind: caseSchema.shape.kind.nullable().default(null),
  title: text,
  expect: expectationSchema.nullable().default(null),
  status: z
    .enum(['passed', 'failed', 'error', 'skipped', 'missing'])
    .describe('failed: it departs from what is expected of it. error: nothing was decided.'),
  reason: z.string(),
  expected: text,
  observed: text,
  next: text.describe('A command to go on with'),
  bug: z
    .enum(['present', 'absent'])
    .nullable()
    .default(null)
    .describe('In what --source or --with gave, where a run showed it'),
  failure: text.describe('Its signature, as a line'),
  group: text.describe('The id of the first case that has the same bug'),
  effect: effectSchema.nullable().default(null).describe('What the build of --with does to its bug'),
  state: stateSchema.nullable().default(null),
  change: z
    .enum(['newly_failing', 'fixed', 'persistent', 'new', 'missing', 'unchanged', 'undecided'])
    .nullable()
    .default(null)
    .describe('Against the baseline; null without one'),
  trips: z.boolean().default(false).describe('It makes the gate fail'),
  duration_ms: z.int().default(0),
  error: z.object({ kind: z.string(), message: z.string(), hint: z.string().optional() }).optional(),
  verdict: verdictSchema.optional(),
});
export type CaseResult = z.infer<typeof caseResultSchema>;

/** The output of `suite check` and `suite merge`, which is also a baseline. */
export const suiteReportSchema = z.object({
  format_version: formatVersion,
  result: z.enum(['PASSED', 'FAILED', 'UNDECIDED']),
  reason: z.string(),
  fail_on: failOnSchema,
  on: text.describe('What --source and --with put in place; null where the bundles ran as they are stored'),
  shard: z.object({ index: z.int().min(1), count: z.int().min(1) }).nullable(),
  ids: z.array(z.string()).describe('Of all the cases that were asked for, in every shard'),
  counts: z.record(caseResultSchema.shape.status, z.int()),
  cases: z.array(caseResultSchema),
  bugs: z.array(bugSchema).default([]).describe('The cases that --with bears on, by bug'),
  error: caseResultSchema.shape.error.describe('Why it is UNDECIDED'),
});
export type SuiteReport = z.infer<typeof suiteReportSchema>;

export function caseResult(given: z.input<typeof caseResultSchema>): CaseResult {
  return caseResultSchema.parse(given);
}
