import { z } from 'zod';
import { formatVersion } from './format.ts';

const missingSchema = z.object({
  kind: z
    .string()
    .describe(
      'error_traceback, sdk_versions, runtime_version, request_payload, response_body, timing_config, retry_config, ' +
        'network_topology, reproduction_frequency, code_snippet, credentials_scope, source_file, ' +
        'unsupported_language or no_matching_fault. Later versions may add kinds.',
    ),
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
});
export type Refusal = z.infer<typeof refusalSchema>;
