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

const details = {
  short_types: z.boolean().optional().describe('The log printed types without their modules, so any module matches'),
  code: z.string().optional(),
  status: z.int().optional(),
  test: z.string().optional().describe('The test that made the assertion. It counts where a failure names one too.'),
  cause_types: z.array(z.string()).optional().describe('Outer to inner'),
};

const siteSchema = z.object({
  file: z.string().optional().describe("The name of the app's innermost file"),
  build: z.enum(['compiled', 'bundled', 'minified']).optional().describe('What that file is, if it is no source'),
  frames: z
    .array(
      z.object({
        name: z.string(),
        line: z.number(),
        column: z.number().optional(),
        elsewhere: z.boolean().optional().describe('It is in another file'),
      }),
    )
    .max(100)
    .describe("The app's innermost, outermost first"),
  expression: z.string().max(1000).optional().describe('The code that failed there'),
  statement: z.string().max(1000).optional().describe('Its whole line, where the log marks no part'),
  library: frameSchema.optional().describe("The package and the function that threw, if it was not the app's"),
  causes: z.array(z.string()).optional().describe('Their messages, outer to inner'),
  url: z.string().optional().describe('The path of the request that failed'),
});
/** The spot at which a program failed, as far as its log shows. */
export type Site = z.infer<typeof siteSchema>;

/** `failure_signature.json`, or a golden signature. It may hold more. */
export const signatureSchema = z.discriminatedUnion('comparator_version', [
  z.looseObject({ comparator_version: z.literal([1, 2]), ...common }),
  z.looseObject({ comparator_version: z.literal(3), ...common, ...details }),
  z.looseObject({
    comparator_version: z.literal(4),
    ...common,
    ...details,
    error_name: z.string().optional().describe("The error's `name`, where Node printed its class as the type"),
    site: siteSchema.optional().describe('For `compare` and `suite match`. No run is held to it.'),
  }),
]);
export type Signature = z.infer<typeof signatureSchema>;

export function siteIn(signature: Signature): Site | undefined {
  return signature.comparator_version === 4 ? signature.site : undefined;
}

/** Without what only `compare` reads, and so the same for any two signatures that the same runs match. */
export function forRuns(signature: Signature): Signature {
  if (signature.comparator_version !== 4) return signature;
  const { site: _, ...rest } = signature;
  return { ...rest, comparator_version: 3 };
}
