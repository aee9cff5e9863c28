import { z } from 'zod';
import { formatVersion } from './format.ts';

const factSchema = z.object({
  id: z.string(),
  kind: z.string().describe('failure, code, runtime, package or response. Later versions may add kinds.'),
  summary: z.string(),
  file: z.string().describe("From the bundle's root"),
  line: z.int().min(1),
});
export type Fact = z.infer<typeof factSchema>;

/** `analysis/evidence.json`. */
export const evidenceSchema = z.object({
  format_version: formatVersion,
  facts: z.array(factSchema),
  inferred: z.array(z.string()).describe('What the bundle assumes and no input states'),
});
