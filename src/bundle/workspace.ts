import { z } from 'zod';
import { formatVersion } from './format.ts';
import { manifestSchema } from './manifest.ts';
import { refusalSchema } from './refusal.ts';

const count = z.int().min(0);

const usageSchema = z.object({
  input_tokens: count.describe('Those that were neither read from the cache nor written to it'),
  output_tokens: count,
  cache_read_tokens: count,
  cache_write_tokens: count,
});
export type Usage = z.infer<typeof usageSchema>;

const stageSchema = z.enum(['judge', 'reproduce', 'fix']);
export type StageName = z.infer<typeof stageSchema>;

const attemptSchema = z.object({
  stage: stageSchema,
  problems: z.array(z.string()).describe('Why it was sent back. Empty where it was accepted.'),
  run: z.string().optional().describe('What the run showed, as Markdown. Kept for the last attempt only.'),
});
export type Attempt = z.infer<typeof attemptSchema>;

/** `workspace/state.json`: all that `--resume` needs besides the files. */
export const workspaceSchema = z.object({
  format_version: formatVersion,
  id: z.uuid(),
  adapter: z.string(),
  model: z.string().optional(),
  stage: stageSchema,
  pick: z.int().min(1).optional(),
  max_repairs: count.optional(),
  repro_only: z.boolean().optional(),
  include_input: z.boolean().optional(),
  given_fix: z.object({ name: z.string(), text: z.string() }).optional().describe('From --patch, scrubbed'),
  manifest: manifestSchema.optional().describe('bundle.json, until there is a reproduction'),
  stopped: refusalSchema.pick({ missing: true, hypotheses: true }).optional().describe('Why builtin stopped'),
  first_draft: z.record(z.string(), z.string()).optional().describe('What builtin left, until there is a reproduction'),
  judgement: z.string().optional(),
  runs: z
    .array(z.object({ id: z.string(), setting: z.string(), ending: z.string() }))
    .describe('Not yet in the analysis'),
  attempts: z.array(attemptSchema),
  usage: usageSchema,
  draft_sha256: z.string().describe('Of the draft that was last handed out or judged'),
  frozen: z.record(z.string(), z.string()).describe('The SHA-256 of each file that the author may not change'),
});
export type WorkspaceState = z.infer<typeof workspaceSchema>;
