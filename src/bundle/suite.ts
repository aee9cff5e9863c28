import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { ContentError, codeOf } from '../core/errors.ts';
import { signatureSchema } from '../signature/failure.ts';
import { formatVersion, parseVersioned } from './format.ts';
import { PATHS } from './layout.ts';
import { isPlainPath } from './patch-parse.ts';

export const DEFAULT_SUITE = '.faultcase/suite';

/** Where things are in a suite, from its root. `record` is in each case's folder. */
export const SUITE = {
  marker: 'suite.json',
  cases: 'cases',
  archives: 'archives',
  history: 'history.jsonl',
  record: 'case.json',
} as const;

const digest = z.string().regex(/^[0-9a-f]{64}$/);
const vendored = z.string().refine((path) => path.startsWith(PATHS.vendor) && isPlainPath(path), 'not in vendor/');

export const expectationSchema = z.enum(['unpatched', 'patched', 'open']);
export type Expectation = z.infer<typeof expectationSchema>;

export const archivesInSchema = z.enum(['git', 'registry']);
export type ArchivesIn = z.infer<typeof archivesInSchema>;

/** `suite.json`. */
export const suiteSchema = z.object({
  format_version: formatVersion,
  archives: archivesInSchema.optional().describe('registry: archives/ holds only what no registry gives back'),
});

/** `case.json`. The case's id is its folder's name. */
export const caseSchema = z.object({
  format_version: formatVersion,
  key: z.string().min(1).describe('Names the case in the history, whatever it is renamed to'),
  kind: z.enum(['bundle', 'failpack', 'entropy-loop']),
  title: z.string(),
  added: z.string().describe('An ISO date'),
  expect: expectationSchema,
  signature: signatureSchema.optional().describe('The one that was accepted'),
  sha256: digest.describe('Of the files that decide its check'),
  archives: z.record(vendored, digest).default({}).describe('Its files that the suite shares, by hash'),
  source: z
    .string()
    .refine((path) => !/^\/|(^|\/)\.\.(\/|$)/.test(path), 'outside the project')
    .optional()
    .describe("The project's folder that is laid out as repro/app/, from the top of the repository"),
  trials: z.int().min(2).max(1000).optional().describe('It reproduces if one of this many runs does'),
});
export type CaseRecord = z.infer<typeof caseSchema>;

/** A line of `history.jsonl`. */
export const eventSchema = z.object({
  format_version: formatVersion,
  at: z.iso.datetime(),
  key: z.string(),
  id: z.string(),
  bug: z.enum(['present', 'absent']),
  expect: expectationSchema,
  on: z.string().describe('What it was seen on'),
});
export type SuiteEvent = z.infer<typeof eventSchema>;

export function isSuite(folder: string): boolean {
  return existsSync(join(folder, SUITE.marker));
}

/** The suite that this folder is a case of. */
export function suiteAround(folder: string): string | undefined {
  const cases = dirname(resolve(folder));
  const isCase = basename(cases) === SUITE.cases && existsSync(join(folder, SUITE.record));
  return isCase && isSuite(dirname(cases)) ? dirname(cases) : undefined;
}

/** Throws `ContentError` for one that is missing or malformed. */
export async function readCaseRecord(folder: string): Promise<CaseRecord> {
  const bytes = await readFile(join(folder, SUITE.record)).catch((error) => {
    throw ['ENOENT', 'EISDIR'].includes(codeOf(error) ?? '') ? new ContentError(`${SUITE.record}: missing`) : error;
  });
  return parseVersioned(SUITE.record, bytes, caseSchema);
}
