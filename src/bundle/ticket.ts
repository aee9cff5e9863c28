import { z } from 'zod';
import { formatVersion } from './format.ts';

const place = { file: z.string().describe("From the ticket's folder"), line: z.int().min(1) };
const statedSchema = z.object({ ...place, version: z.string() });
const causeSchema = z.object({ exception_type: z.string(), message: z.string() });
const progressLine = { pattern: z.string(), text: z.string() };
const texts = z.record(z.string(), z.string());

const traceSchema = z.object({
  ...place,
  type: z.string(),
  message: z.string(),
  frames: z.array(
    z.object({
      path: z.string(),
      name: z.string(),
      line: z.number(),
      column: z.number().optional(),
      expression: z.string().optional(),
      statement: z.string().optional(),
      minified: z.boolean().optional(),
    }),
  ),
  code: z.string().optional(),
  status: z.number().optional(),
  causes: z.array(causeSchema),
  member: causeSchema.optional(),
  short_types: z.boolean().optional(),
  crashed: z.boolean(),
});

const sourceSchema = z.object({
  ...place,
  text: z.string(),
  extension: z.string().optional(),
  named: z.boolean().describe("Its file's name is the customer's own"),
  supplied: z.string().optional().describe('What it stands for, where it is ours'),
});

const exchangeSchema = z.object({
  ...place,
  id: z.string().describe('Its fact in evidence.json'),
  method: z.string(),
  url: z.url(),
  status: z.int().min(0).max(999),
  reason: z.string().optional(),
  fault: z.string().optional().describe('How it broke off'),
  headers: z.array(z.tuple([z.string(), z.string()])),
  text: z.string().optional(),
  base64: z.base64().optional(),
});

const madeUpSchema = z.object({
  words: z.array(z.string()).describe("Those that stand for the ticket's, in lower case"),
  under_stated_result: z.boolean().describe("A result was stated for the ticket's own values"),
  tried_fix: texts.optional().describe('The SHA-256 of each file of a fix that went the same way on both'),
});
export type MadeUp = z.infer<typeof madeUpSchema>;

/** `analysis/ticket.json`: all of a ticket that its bundle carries. `case.yaml` is compiled against it. */
export const ticketSchema = z.object({
  format_version: formatVersion,
  kept: z.array(z.string()).describe('The recorded values that were not replaced, in lower case'),
  made_up: madeUpSchema.optional(),
  failure: traceSchema,
  wrong_output: z.object({ printed: z.string(), expected: z.string().optional() }).optional(),
  progress: z
    .object({ last: z.object({ ...place, ...progressLine }), heartbeats: z.array(z.object(progressLine)) })
    .optional()
    .describe('How far a program got before it hung'),
  log: z
    .record(z.string().regex(/^[1-9]\d{0,6}$/), z.string())
    .describe("By number, the lines before the failure that hold the code's words, with an x for any other"),
  failing_line: z.object({ path: z.string(), line: z.int() }).optional().describe('From repro/'),
  frequency: z.enum(['always', 'sometimes']).optional(),
  quoted_statuses: z.array(z.int()).optional().describe('Of the responses that it quotes without their requests'),
  payload: z.json().optional().describe('What the ticket says that its server was sent'),
  entry: z.string().optional().describe('The source that was started, where a recording says'),
  sources: z.array(sourceSchema),
  stand_ins: texts.describe('Our files that start the code, by path from app/'),
  data: texts.describe('The files that the code reads, by path from app/'),
  runtime: statedSchema.optional(),
  versions: z.record(z.string(), statedSchema),
  hosts: z.array(z.string()),
  exchanges: z.array(exchangeSchema),
});
export type Ticket = z.infer<typeof ticketSchema>;
