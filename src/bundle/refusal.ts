import { z } from 'zod';
import { signatureSchema } from '../signature/failure.ts';
import { formatVersion } from './format.ts';

export const MISSING_KINDS = [
  'error_traceback',
  'sdk_versions',
  'runtime_version',
  'request_payload',
  'response_body',
  'timing_config',
  'retry_config',
  'network_topology',
  'reproduction_frequency',
  'code_snippet',
  'credentials_scope',
  'source_file',
  'private_package',
  'unsupported_language',
  'unsupported_runtime',
  'unsupported_protocol',
  'no_matching_fault',
] as const;

const missingSchema = z.object({
  kind: z.string().describe(`${MISSING_KINDS.join(', ')}. Later versions may add kinds.`),
  why: z.string(),
  how_to_collect: z.string(),
});
export type Missing = z.infer<typeof missingSchema>;

/** `missing_info.json`. */
export const refusalSchema = z.object({
  format_version: formatVersion,
  reproducible: z.literal(false),
  missing: z.array(missingSchema).min(1),
  hypotheses: z.array(z.string()),
  recorder: z
    .object({
      file: z.string(),
      entry: z.string().optional().describe('The file that starts the program, where the trace shows it'),
      command: z.string(),
    })
    .optional()
    .describe('Written beside this file, where a recording of a failing run would supply what is missing'),
  diagnosis: z
    .object({ by: z.string(), tested: z.literal(false), text: z.string() })
    .optional()
    .describe("What an adapter's author takes the cause to be. No run has shown it."),
  signature: signatureSchema.optional().describe('Of a failure in a language that no bundle can be made for'),
});
export type Refusal = z.infer<typeof refusalSchema>;

/** Whether faultcase itself falls short, so that no other input would help. */
export function isOurLimit(missing: { kind: string }[]): boolean {
  return missing.some(({ kind }) => kind.startsWith('unsupported_'));
}
