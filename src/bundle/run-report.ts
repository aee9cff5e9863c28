import { z } from 'zod';
import { frameSchema } from '../signature/failure.ts';
import { oracleSchema } from './manifest.ts';
import { protocolSchema } from './services.ts';

export const READ_ONLY = ['GET', 'HEAD', 'OPTIONS', 'LIST'];

/** By name: a field's number, its type or its own fields, and whether it repeats. */
export interface MessageFields {
  [name: string]: [number, string | MessageFields, boolean];
}
const fieldsSchema: z.ZodType<MessageFields> = z.record(
  z.string(),
  z.tuple([z.int(), z.union([z.string(), z.lazy(() => fieldsSchema)]), z.boolean()]),
);

const requestSchema = z.object({
  method: z.string(),
  url: z.string(),
  /** Indexes into the fixture. Both are null for a request that no route matches. */
  route: z.int().nullable(),
  reply: z.int().nullable(),
  status: z.int().nullable(),
  fault: z.string().nullable(),
  /** The reply was a usable fault, and the client took it to its end. */
  taken: z.boolean().optional(),
  source: z.enum(['observed', 'stated', 'inferred', 'unscripted']),
  nearest_route: z.string().optional(),
  /** The real time, in milliseconds, and how many connections were then open. */
  at: z.number().optional(),
  connections: z.int().optional(),
  /** Both are left out of a large request, and of all but the first few hundred. */
  headers: z.record(z.string(), z.union([z.string(), z.array(z.string())])).optional(),
  body: z.string().optional(),
  /** Absent for HTTP/1. */
  protocol: protocolSchema.optional(),
  /** What became of it, where no HTTP status says. */
  answer: z.string().optional(),
  /** A real service's own. */
  error: z.object({ code: z.string(), message: z.string() }).optional(),
  /** It changes what a service holds. */
  writes: z.boolean().optional(),
  found_nothing: z.boolean().optional(),
  /** What the client's descriptors say of a gRPC call. */
  shape: z
    .object({ input: fieldsSchema, output: fieldsSchema, takes_stream: z.boolean(), gives_stream: z.boolean() })
    .optional(),
});
export type JournalEntry = z.infer<typeof requestSchema>;

/** What our harness writes to `$FAULTCASE_REPORT` after every run. It passes between a bundle and its verifier. */
export const runReportSchema = z.object({
  oracle: oracleSchema,
  runtime_version: z.string(),
  requests: z.array(requestSchema),
  /** The status that the program gave each delivery; null for none. */
  deliveries: z.array(z.int().nullable()).optional(),
  stdout: z.string(),
  /** Text files that the program left in its working folder, and what it changed in a service, as `postgres:table`. */
  files: z.record(z.string(), z.string()),
  /** Errors that the program caught and logged, as `Type: first line`. */
  logged: z.array(z.string()),
  /** The entries of the scenario's `mustRun` that ran. */
  ran: z.array(frameSchema),
  /** The lines of each app file that executed, as inclusive ranges. */
  executed: z.record(z.string(), z.array(z.tuple([z.int(), z.int()]))),
  /** Where the program asked to exit, if it did. */
  exited_at: z.object({ file: z.string(), line: z.int() }).nullable(),
  /** By the program's own doing, whatever the scenario wanted of it. */
  ended: z.enum(['cleanly', 'failed', 'stopped']).optional(),
  /** Why the harness ended a program that stays connected: it had nothing left to do, or would have gone on for ever. */
  lingered: z.enum(['idle', 'endless', 'retrying']).optional(),
  /** In a variation: when each pause was skipped, and how long it was. */
  skipped: z.array(z.tuple([z.number(), z.number()])).optional(),
  /** How far the clock was moved while the program and the mock were both only waiting. */
  idle_ms: z.number().optional(),
  /** Where it was stopped: the seconds until its next timer or timeout. */
  timer_due_in: z.number().nullish(),
  /** What the oracle found wanting. */
  unmet: z.array(z.string()),
  /** The part of that which the scenario's `expect` asks for. Absent where it has none. */
  unmet_expect: z.array(z.string()).optional(),
  /** The texts of its `absent` that were printed. */
  still_printed: z.array(z.string()).optional(),
});
export type RunReport = z.infer<typeof runReportSchema>;

/** Whether the client got a healthy response to it. */
export function isAnswered({ route, fault, taken, error }: JournalEntry): boolean {
  return route !== null && !error && (!fault || taken === true);
}

/** `METHOD /path`, without the host and the query. */
export function methodAndPath({ method, url }: JournalEntry): string {
  return `${method} ${new URL(url).pathname}`;
}

export function describeUnscripted({ method, url, nearest_route }: JournalEntry): string {
  return `${method} ${url} matches no route (${nearest_route ? `nearest: ${nearest_route}` : 'the fixture has none'})`;
}
