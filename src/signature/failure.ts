import { z } from 'zod';

export const frameSchema = z.tuple([z.string(), z.string()]);
/** `[module, function]`. */
export type Frame = z.infer<typeof frameSchema>;

export const ANONYMOUS = '<anonymous>';

const causeSchema = z.object({ exception_type: z.string(), message: z.string() });

/** What a failing run writes to `$FAULTCASE_OBSERVED`. */
export const failureSchema = z.object({
  exception_type: z.string().min(1),
  message: z.string(),
  frames: z.array(frameSchema).describe('Outermost first'),
  // A scenario in another language may use these keys for something else.
  code: z.string().optional().catch(undefined),
  status: z.int().optional().catch(undefined),
  test: z.string().optional().catch(undefined).describe('The test that made a failed assertion'),
  causes: z.array(causeSchema).optional().catch(undefined).describe('Outer to inner'),
});
export type Failure = z.infer<typeof failureSchema>;

const common = {
  case_id: z.string().default(''),
  exception_type: z.string().min(1),
  message_regex: z.string().max(20_000),
  top_frames: z.array(frameSchema),
};

/** `failure_signature.json`, or a golden signature. It may hold more. */
export const signatureSchema = z.discriminatedUnion('comparator_version', [
  z.looseObject({ comparator_version: z.literal([1, 2]), ...common }),
  z.looseObject({
    comparator_version: z.literal(3),
    ...common,
    short_types: z.boolean().optional().describe('The log printed types without their modules, so any module matches'),
    code: z.string().optional(),
    status: z.int().optional(),
    test: z.string().optional().describe('The test that made the assertion. It counts where a failure names one too.'),
    cause_types: z.array(z.string()).optional().describe('Outer to inner'),
  }),
]);
export type Signature = z.infer<typeof signatureSchema>;
