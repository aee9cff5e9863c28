import { existsSync } from 'node:fs';
import { cp, readdir, readFile, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { archiveAt, refuseArchive, withUnpacked } from '../bundle/archive/open.ts';
import { causeIn } from '../bundle/cause.ts';
import { readTree, writeTree } from '../bundle/disk.ts';
import { kindOf } from '../bundle/kind.ts';
import { PATHS, WORKSPACE } from '../bundle/layout.ts';
import { withLease } from '../bundle/lease.ts';
import { inputsIn } from '../bundle/overwrite.ts';
import { acceptable } from '../bundle/verdict.ts';
import { ContentError, classify, usageError } from '../core/errors.ts';
import { type GivenFile, readGivenFile } from '../core/given-file.ts';
import { notice } from '../core/options.ts';
import { withScratch } from '../core/scratch.ts';
import { requireArchives } from '../ecosystem/restore.ts';
import { withAccepted } from './accept.ts';
import { dismiss, handOver, keepFix, prepareToFix } from './assist/hand-over.ts';
import { takingEdit } from './edited/take.ts';
import { requireReplaceable, update } from './emit/output.ts';
import { makeBundle, type Outcome } from './make.ts';
import { noInput, ticketIn } from './mistaken-inputs.ts';
import { REFUSAL_FILES } from './refuse.ts';
import { replacingFix, replacingRun } from './replace.ts';
import { resumeBundle } from './resume.ts';
import { isCaptured, resumeCaptured } from './resume-captured.ts';
import { type RunOptions, type RunResult, requireCoherent } from './run-options.ts';
import { findSessions } from './transcript/read/find.ts';

export type { RunOptions, RunResult };

/** Turns a ticket's files, or an agent's transcript, into a bundle in `options.out`, and verifies it. */
export async function runPipeline(inputs: string[], options: RunOptions): Promise<RunResult> {
  requireCoherent(options);
  try {
    const go = (given: RunOptions): Promise<RunResult> =>
      given.dryRun ? rehearse(inputs, given) : withLease(given.out, given, (leased) => write(inputs, leased));
    if (!options.resume) return await go(options);
    await refuseArchive(options.out);
    await requireArchives(options.out, options);
    return await (archiveAt(options.out) ? go(options) : withUnpacked(options.out, options, (_, inner) => go(inner)));
  } catch (error) {
    options.signal?.throwIfAborted();
    if (error instanceof ContentError) return { outcome: 'rejected', out: options.out, problems: error.problems };
    throw classify(error);
  }
}

async function write(inputs: string[], options: RunOptions): Promise<RunResult> {
  const work = (given: RunOptions): Promise<RunResult> => (given.accept ? performAndAccept : perform)(inputs, given);
  const resume = (given: RunOptions): Promise<RunResult> =>
    given.patch === undefined ? work(given) : replacingFix(given, work);
  const result = await (options.resume ? takingEdit(options, resume) : work(options));
  if (result.outcome !== 'bundle' || result.kept) return result;
  const analysis = await readFile(join(options.out, PATHS.analysis), 'utf8').catch(() => undefined);
  return { ...result, cause: causeIn(analysis) };
}

async function perform(inputs: string[], options: RunOptions): Promise<RunResult> {
  const { resume, adapter = 'builtin' } = options;
  const patch = options.patch === undefined ? undefined : await readGivenFile('--patch', options.patch, options);
  if (resume && (await isCaptured(options.out))) return resumeCaptured(patch, options);
  const result = await (resume ? goOn(inputs, patch, options) : start(inputs, patch, options));
  if (result === 'unfinished') return handOver(options);
  const lacksFix =
    result.outcome === 'bundle' && result.verdict.result === 'FAILED_NO_PATCH' && !result.verdict.patch_target;
  if (adapter === 'builtin' || !lacksFix) return result;
  await prepareToFix(options);
  return handOver(options);
}

/** Keeps the expectation only if the patch is then verified. */
async function performAndAccept(inputs: string[], options: RunOptions): Promise<RunResult> {
  const { out } = options;
  const first = await perform(inputs, options);
  const unproven = first.outcome === 'bundle' && acceptable(first.verdict);
  if (!unproven) {
    notice(options, 'There is nothing to accept: --accept only settles a result that is shown as unproven.');
    return first;
  }
  if (first.adapter) {
    notice(options, 'Nothing was accepted, since an author has only just written this fix. Read what it does first.');
    return first;
  }
  return withScratch(async (scratch) => {
    const [before, copy] = [await readTree(out), join(scratch, 'bundle')];
    await writeTree(await withAccepted(before, unproven, options), copy);
    const second = await perform([], { ...options, out: copy, patch: undefined });
    if (second.outcome === 'bundle' && second.verdict.result === 'VERIFIED') {
      await update(before, await readTree(copy), out);
      notice(options, `Accepted: ${JSON.stringify(unproven.expect ?? unproven.manifest)}`);
    } else notice(options, 'Nothing was accepted, since the patch is not verified even so.');
    return { ...second, out };
  });
}

/** The same in a scratch folder, as far as the first request to a model. */
function rehearse(inputs: string[], options: RunOptions): Promise<RunResult> {
  return withScratch(async (scratch) => {
    const out = join(scratch, 'out');
    if (options.resume)
      await cp(await realpath(options.out).catch(() => nothingToResume(options.out)), out, { recursive: true });
    const result = await perform(inputs, { ...options, out });
    return {
      ...(result.outcome === 'dry_run' ? result : { outcome: 'dry_run', request: null, readable: [] }),
      out: options.out,
    };
  });
}

async function start(given: string[], patch: GivenFile | undefined, options: RunOptions): Promise<Outcome> {
  if (given.length === 0) throw noInput(options.out);
  const inputs = await Promise.all(given.map((input) => ticketIn(input, options)));
  await requireReplaceable(options.out, [...inputs, ...inputsIn(options)], options.force ?? false, kindOf);
  const sessions = await findSessions(inputs, options.repo !== undefined, options);
  return replacingRun(options, async (fresh) => {
    if (sessions) return (await import('./transcript/transcript.ts')).runTranscripts(sessions, patch, fresh);
    return withScratch((staged) => makeBundle(inputs, staged, patch, fresh));
  });
}

async function goOn(inputs: string[], patch: GivenFile | undefined, options: RunOptions): Promise<Outcome> {
  const { out } = options;
  const [hasBundle, hasWorkspace] = [PATHS.manifest, WORKSPACE.state].map((path) => existsSync(join(out, path)));
  if (!hasBundle && !hasWorkspace) {
    // A refusal holds nothing of the user's, so going on from one is starting again.
    const names = await readdir(out).catch((): string[] => []);
    const isOurs = (name: string): boolean => name === PATHS.reply || REFUSAL_FILES.includes(name);
    if (!names.includes(PATHS.refusal) || !names.every(isOurs)) nothingToResume(out);
    return start(inputs, patch, { ...options, force: true });
  }
  if (options.with) notice(options, '--with has no effect on a bundle that is resumed. --force makes it anew.');
  if (!hasBundle && options.adapter === 'builtin')
    throw usageError(
      `${out} is a workspace in which builtin has done what it can.`,
      'Name another adapter, or start again with --force.',
    );
  if (!hasBundle && patch) await keepFix(patch, options);
  // The user's own fix, or their wish for none, goes before an author's.
  if (hasWorkspace && !(hasBundle && (patch || options.reproOnly || options.adapter === 'builtin')))
    return 'unfinished';
  const verdict = await resumeBundle(patch, options);
  if (hasWorkspace && (patch || options.adapter === 'builtin')) await dismiss(options);
  return { outcome: 'bundle', out, verdict };
}

function nothingToResume(out: string): never {
  throw usageError(`${out} holds no bundle to go on from.`, 'Run it without --resume.');
}
