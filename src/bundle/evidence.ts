import { z } from 'zod';
import { formatVersion } from './format.ts';

const factSchema = z.object({
  id: z.string(),
  kind: z
    .string()
    .describe(
      'failure, code, runtime, package, private_package, date, conflict or response. Later versions may add kinds.',
    ),
  summary: z.string(),
  file: z.string().describe("input/ and its path in the ticket's folder"),
  line: z.int().min(1),
  against: z
    .object({ file: z.string(), line: z.int().min(1) })
    .optional()
    .describe('In a conflict, the place that says otherwise'),
});
export type Fact = z.infer<typeof factSchema>;

const scrubbedSchema = z.object({
  kind: z.string(),
  file: z.string().describe("From the ticket's folder, or the name of the fix"),
  line: z.int().min(1),
  stand_in: z.string().optional().describe('What took its place. The secret itself is kept nowhere.'),
});
export type Scrubbed = z.infer<typeof scrubbedSchema>;

/** `analysis/evidence.json`. */
export const evidenceSchema = z.object({
  format_version: formatVersion,
  facts: z.array(factSchema),
  inputs: z
    .record(z.string(), z.string())
    .optional()
    .describe('The SHA-256 of each cited file as it arrived, by its path in the ticket'),
  inferred: z.array(z.string()).describe('What the bundle assumes and no input states'),
  delivery: z.string().optional().describe('What sets apart the request to the program that makes it fail'),
  scrubbed: z.array(scrubbedSchema).optional().describe('The first 2,000 secrets that were replaced, and all in code'),
});
