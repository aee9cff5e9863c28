import { z } from 'zod';
import { expectSchema, failsWhenSchema } from '../signature/command/criteria.ts';
import { formatVersion } from './format.ts';

export const patchTargetSchema = z.enum(['customer_code', 'dependency_pin', 'code_and_pin', 'server_contract']);
export type PatchTarget = z.infer<typeof patchTargetSchema>;

export const oracleSchema = z.enum(['asserted', 'reference', 'data_flow', 'no_failure']);
export type Oracle = z.infer<typeof oracleSchema>;

/** `bundle.json`. */
export const manifestSchema = z.object({
  format_version: formatVersion,
  id: z.string().min(1),
  title: z.string(),
  language: z.string().min(1).describe('node, or any other language whose image keeps the run contract'),
  runtime_version: z
    .string()
    .regex(/^\d+(\.\d+){0,2}$/, 'expected a version such as 20.20.2')
    .optional()
    .describe('The version that the base image holds, as far as its tag says'),
  platforms: z.array(z.string()).min(1).optional().describe('Where the vendored archives can run; anywhere if absent'),
  private_packages: z
    .array(z.object({ name: z.string(), origin: z.string().describe('private_registry, local, git or url') }))
    .optional()
    .describe('Vendored packages that are from a private registry, or that the customer has from elsewhere'),
  protected: z.array(z.string()).default([]).describe('Files, and folders, under repro/app/ that no patch may change'),
  editable: z
    .array(z.string())
    .optional()
    .describe('Data files that a captured command names, and that a fix may change'),
  despite: z
    .array(z.string())
    .optional()
    .describe('The doubtful variations that a person has accepted, from expect.despite'),
  observe: z
    .enum(['file', 'output'])
    .default('file')
    .describe("Where the failure is read: the file at $FAULTCASE_OBSERVED, or the command's output and exit code"),
  fails_when: failsWhenSchema.optional().describe('With observe: output, the failure is there when all of these hold'),
  expect: expectSchema.optional().describe('With observe: output, what standard output is like when it is right'),
  unrelated_tests: z
    .array(z.string())
    .optional()
    .describe('With observe: output, the tests that fail whatever the fix. They are reported, and do not decide.'),
  control: z
    .boolean()
    .default(false)
    .describe('The image runs a control scenario when $FAULTCASE_SCENARIO is "control"'),
  flaky: z
    .boolean()
    .optional()
    .describe('The failure shows in only some runs, so the verifier measures how many clean runs a fix needs'),
  limits: z
    .object({
      timeout_seconds: z.number().positive().optional(),
      stop_seconds: z
        .number()
        .positive()
        .optional()
        .describe('When to stop a captured command that never ends without its patch. Patched runs keep the timeout.'),
      memory_mb: z.int().min(32).optional(),
      flaky_runs: z.int().min(1).optional().describe('The most runs in each phase of a flaky bundle'),
    })
    .default({}),
});
export type Manifest = z.infer<typeof manifestSchema>;
