import { z } from 'zod';

export const frameSchema = z.tuple([z.string(), z.string()]);
/** `[module, function]`. */
export type Frame = z.infer<typeof frameSchema>;

export const ANONYMOUS = '<anonymous>';

export const causeSchema = z.object({ exception_type: z.string(), message: z.string() });

/** What a failing run writes to `$FAULTCASE_OBSERVED`. */
export const failureSchema = z.object({
  exception_type: z.string().min(1),
  message: z.string(),
  frames: z.array(frameSchema).describe('Outermost first'),
  code: z.string().optional(),
  status: z.int().optional(),
  causes: z.array(causeSchema).optional().describe('Outer to inner'),
});
export type Failure = z.infer<typeof failureSchema>;

export const signatureSchema = z.looseObject({
  comparator_version: z.literal(3),
  case_id: z.string(),
  exception_type: z.string().min(1),
  message_regex: z.string().max(20_000),
  top_frames: z.array(frameSchema),
  code: z.string().optional(),
  status: z.int().optional(),
  cause_types: z.array(z.string()).optional(),
});
export type Signature = z.infer<typeof signatureSchema>;
