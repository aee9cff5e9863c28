import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { isArchive, withUnpacked } from '../bundle/archive/open.ts';
import { readTreeUnfetched } from '../bundle/disk.ts';
import { PATHS } from '../bundle/layout.ts';
import { hashBundle, parseSignature, readSignature } from '../bundle/read.ts';
import { ticketSchema } from '../bundle/ticket.ts';
import { readTextIfAny } from '../bundle/tree.ts';
import { ContentError, usageError } from '../core/errors.ts';
import { readGivenFile } from '../core/given-file.ts';
import { tryParseJson } from '../core/json.ts';
import { MB } from '../core/limits.ts';
import type { ExecutionOptions } from '../core/options.ts';
import { decodeText } from '../core/text.ts';
import { readLogFailure } from '../pipeline/log-failure.ts';
import { compareLogged, type LoggedFailure, signatureProblem } from '../signature/compare.ts';
import { deriveSignature } from '../signature/derive.ts';
import { failureSchema, type Signature, signatureSchema, siteIn } from '../signature/failure.ts';
import { type Likeness, sameBug, sameSignature } from '../signature/same-bug.ts';
import { requireFolder } from '../verify/verify.ts';

const LARGEST_SIGNATURE = MB;
const savedRunSchema = z.object({
  bundle_sha256: z.string(),
  pre: z.array(z.object({ observed: failureSchema.optional(), signature_match: z.boolean().optional() })),
});

const printedSchema = failureSchema.extend({
  error_name: z.string().optional().catch(undefined),
  signature: signatureSchema.optional().catch(undefined),
});

interface Side {
  path: string;
  signature: Signature;
  observed?: { failure: LoggedFailure; where: string };
}

export interface SameBug extends Likeness {
  /** `failure`: a signature was applied to an observed failure. `signatures`: neither side has one. */
  method: 'failure' | 'signatures';
  /** What was held against what, in words. */
  explanation: string;
}

/** Whether two signatures, logs or bundles are about the same bug. */
export async function compareBugs(first: string, second: string, options: ExecutionOptions): Promise<SameBug> {
  const [a, b] = [await readSide(first, options), await readSide(second, options)];
  // Where only the first has an observed failure, that is the better evidence.
  const [pattern, subject] = b.observed || !a.observed ? [a, b] : [b, a];
  if (!subject.observed) {
    const explanation =
      'Neither holds an observed failure, so two bare signatures were compared, by type, frames and literal text.';
    return { ...sameSignature(a.signature, b.signature), method: 'signatures', explanation };
  }
  const problem = signatureProblem(pattern.signature);
  if (problem)
    throw usageError(`The failure in ${pattern.path} is too vague to compare: it has no message and no frames.`);
  const { failure, where } = subject.observed;
  // A bundle's run may have failed in another way than its signature says.
  const site = compareLogged(subject.signature, failure).matches ? siteIn(subject.signature) : undefined;
  return {
    ...sameBug(pattern.signature, failure, site),
    method: 'failure',
    explanation: `The signature of ${pattern.path} was applied to the failure in ${where}.`,
  };
}

async function readSide(path: string, options: ExecutionOptions): Promise<Side> {
  if (await isArchive(path))
    return withUnpacked(path, options, (folder) => requireFolder(folder).then(() => readSide(folder, options)));
  try {
    if (existsSync(join(path, PATHS.repro))) return await readBundleSide(path, options);
    const stats = await stat(path).catch(() => undefined);
    const side = stats?.isFile() && stats.size <= LARGEST_SIGNATURE ? await readJsonSide(path) : undefined;
    if (side) return side;
  } catch (error) {
    throw error instanceof ContentError ? usageError(`${path} cannot be compared: ${error.problems[0]}`) : error;
  }
  const found = await readLogFailure(path, options);
  if (!found)
    throw usageError(
      `${path} holds neither a signature nor a failure.`,
      'Give a signature, a log with a trace, or a bundle.',
    );
  return { path, signature: found.signature, observed: { failure: found.failure, where: path } };
}

/** A signature, the output of `signature --json`, or what a run wrote to `$FAULTCASE_OBSERVED`. */
async function readJsonSide(path: string): Promise<Side | undefined> {
  const { name, bytes } = await readGivenFile('the file', path, { maxInputBytes: LARGEST_SIGNATURE });
  const text = decodeText(bytes);
  const failure = tryParseJson(text, printedSchema);
  if (!failure)
    return /^\s*\{[\s\S]*"(message_regex|comparator_version)"/.test(text)
      ? { path, signature: parseSignature(name, text) }
      : undefined;
  const { exception_type: type, causes = [], ...rest } = failure;
  const signature = failure.signature ?? deriveSignature('', { ...rest, type, causes }, failure.frames);
  return { path, signature, observed: { failure, where: path } };
}

/** A bundle's observed failure is that of its last verification, if it has not changed since; else the customer's. */
async function readBundleSide(path: string, options: ExecutionOptions): Promise<Side> {
  const tree = await readTreeUnfetched(path);
  const side = { path, signature: await readSignature(tree) };
  const saved = tryParseJson(await readTextIfAny(tree, PATHS.verification), savedRunSchema);
  const run =
    saved?.bundle_sha256 === hashBundle(tree)
      ? (saved.pre.find((run) => run.signature_match) ?? saved.pre.find((run) => run.observed))?.observed
      : undefined;
  if (run) return { ...side, observed: { failure: run, where: join(path, PATHS.verification) } };
  const ticket = tryParseJson(await readTextIfAny(tree, PATHS.ticket), ticketSchema);
  if (ticket) {
    const { type, message, code, status, causes } = ticket.failure;
    const failure = { exception_type: type, message, code, status, causes, frames: side.signature.top_frames };
    return { ...side, observed: { failure, where: join(path, PATHS.ticket) } };
  }
  const input = join(path, PATHS.input);
  const logged = existsSync(input) ? await readLogFailure(input, options) : undefined;
  return { ...side, observed: logged && { failure: logged.failure, where: input } };
}
