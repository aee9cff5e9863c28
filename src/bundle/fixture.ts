import { z } from 'zod';
import { formatVersion } from './format.ts';

const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'not a valid header name');
const headerValue = z.string().regex(/^[\t\x20-\x7e\x80-\xff]*$/, 'not a valid header value');

const responseSchema = z
  .strictObject({
    status: z.int().min(200).max(999),
    reason: headerValue.optional().describe('The words after the status, where they are not the standard ones'),
    headers: z.record(headerName, z.union([headerValue, z.array(headerValue)])).optional(),
    json: z.json().optional(),
    text: z.string().optional(),
    base64: z.base64().optional(),
  })
  .refine((response) => ['json', 'text', 'base64'].filter((key) => key in response).length <= 1, {
    message: 'a response has at most one of json, text and base64',
  });
export type MockResponse = z.infer<typeof responseSchema>;

const STEPS = ['respond', 'bytes', 'wait', 'close', 'reset'] as const;

/** All that a harness has to interpret. */
const stepSchema = z
  .strictObject({
    respond: responseSchema.optional(),
    bytes: z.base64().optional().describe('Written to the connection as they are'),
    wait: z.int().min(0).max(86_400_000).optional().describe('Milliseconds'),
    close: z.literal(true).optional(),
    reset: z.literal(true).optional(),
  })
  .refine((step) => Object.keys(step).length === 1, { message: `a step has exactly one of ${STEPS.join(', ')}` });
export type Step = z.infer<typeof stepSchema>;

/** What the mock does about one request. */
const replySchema = z.strictObject({
  fault: z.string().min(1).optional().describe('Names what is wrong with this reply. A healthy reply has none.'),
  steps: z
    .array(stepSchema)
    .min(1)
    .refine((steps) => steps.filter((step) => step.respond).length <= 1, { message: 'a reply responds at most once' }),
});
export type Reply = z.infer<typeof replySchema>;

const routeSchema = z.strictObject({
  match: z.strictObject({
    host: z
      .string()
      .regex(
        /^([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?$/,
        'expected a host name, with its port where that is not the default',
      )
      .optional(),
    method: z.string().min(1).optional(),
    path: z.string().startsWith('/').optional().describe('A segment of * matches any one segment'),
    query: z
      .record(z.string(), z.union([z.string(), z.array(z.string())]))
      .optional()
      .describe('Parameters that the request must have; it may have more'),
    headers: z.record(headerName, z.string().nullable()).optional().describe('Null for one that must be absent'),
    body: z.string().optional().describe('The whole body, of at most 64 KB'),
  }),
  script: z.array(replySchema).min(1),
  repeat: z.boolean().optional().describe('Past its script it repeats its last reply, even a fault'),
  source: z.discriminatedUnion('kind', [
    z.strictObject({ kind: z.literal('observed'), evidence: z.array(z.string()) }),
    z.strictObject({ kind: z.literal('inferred'), why: z.string() }),
  ]),
});
export type Route = z.infer<typeof routeSchema>;

/** `repro/fixture.json`. Strict, so that a misspelt key is an error and not a route that matches more. */
export const fixtureSchema = z.strictObject({
  format_version: formatVersion,
  routes: z.array(routeSchema),
  control: z.array(routeSchema).optional().describe('The routes of the control scenario: healthy, with other values'),
});
export type Fixture = z.infer<typeof fixtureSchema>;

/** Whether sending the request again is all that the server asks for. */
export function isTransient(fault: string): boolean {
  return /^(no_response|unreadable_response|http_(5\d\d|408|425|429))$/.test(fault);
}

/** Host names, without ports. */
export function hostsOf({ routes, control = [] }: Fixture): string[] {
  const hosts = [...routes, ...control].flatMap(({ match }) => match.host?.toLowerCase().replace(/:\d+$/, '') ?? []);
  return [...new Set(hosts)].sort();
}
