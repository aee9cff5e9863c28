import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { brokenCitations } from '../bundle/citations.ts';
import { readTree } from '../bundle/disk.ts';
import { PATHS } from '../bundle/layout.ts';
import type { Manifest } from '../bundle/manifest.ts';
import { readManifest } from '../bundle/read.ts';
import type { Refusal } from '../bundle/refusal.ts';
import { type Tree, treeOf } from '../bundle/tree.ts';
import type { Verdict } from '../bundle/verdict.ts';
import { ContentError, classify, usageError } from '../core/errors.ts';
import { type GivenFile, readGivenFile } from '../core/given-file.ts';
import { formatJson } from '../core/json.ts';
import { DEFAULT_SEARCH_TIMEOUT_MS } from '../core/limits.ts';
import { type ExecutionOptions, notice, requireValid, step } from '../core/options.ts';
import { withScratch } from '../core/scratch.ts';
import { excerpt } from '../core/text.ts';
import { AUTHORINGS } from '../ecosystem/authorings.ts';
import { openRunner } from '../runner/open.ts';
import { verifyBundle } from '../verify/verify.ts';
import { type Reproduction, runBuiltin } from './adapters/builtin/builtin.ts';
import { readVendor, type Vendor } from './adapters/builtin/world/vendor.ts';
import { searchPins } from './adapters/pins/pins.ts';
import { type Draft, makeDraft } from './draft/draft.ts';
import { composeBundle } from './emit/bundle.ts';
import { coverNewHosts } from './emit/certificates.ts';
import { addFix, type GivenFix } from './emit/fix.ts';
import { addMissingRoutes, withGain } from './emit/gained.ts';
import { publish, requireReplaceable, update } from './emit/output.ts';
import { offerPin } from './emit/pin.ts';
import { type PinStory, pinOf } from './emit/pin-analysis.ts';
import { replyToRefusal, writeReply } from './emit/reply.ts';
import { noteScrubbed, scrubberFor, scrubFix, warnOfLeaks } from './emit/secrets.ts';
import { requireSufficient } from './gate/gate.ts';
import { Refused } from './gate/refusal.ts';
import { readBuilds } from './intake/builds.ts';
import type { Evidence } from './intake/evidence.ts';
import type { Hints } from './intake/hints.ts';
import { readEvidence } from './intake/intake.ts';
import { Scrubber } from './intake/scrub/scrubber.ts';
import { stageInputs } from './intake/stage.ts';
import { unpackInputs } from './intake/unpack.ts';
import { composeRefusal } from './refuse.ts';

// evidence.json has the whole text.
const LONGEST_NOTICE = 200;

export interface RunOptions extends ExecutionOptions, Hints {
  /** The folder to write. */
  out: string;
  /** A file that holds the fix: a diff against the customer's paths, or a corrected copy of the snippet. */
  patch?: string;
  /** Which of several failures to reproduce, from 1, as `faultcase signature` numbers them. */
  pick?: number;
  force?: boolean;
  resume?: boolean;
}

/** Later versions may add outcomes. */
export type RunResult =
  | { outcome: 'bundle'; out: string; verdict: Verdict }
  | { outcome: 'refusal'; out: string; refusal: Refusal }
  /** The bundle is in `out` without the fix, which could not be used or added. */
  | { outcome: 'rejected'; out: string; problems: string[] };

/** Turns a ticket's files into a bundle in `options.out`, and verifies it. */
export async function runPipeline(inputs: string[], options: RunOptions): Promise<RunResult> {
  const { out, force = false, resume = false } = options;
  requireValid(options);
  if (force && resume) throw usageError('--force replaces the output and --resume keeps it.', 'Give one of them.');
  try {
    const patch = options.patch === undefined ? undefined : await readGivenFile('--patch', options.patch);
    if (resume && existsSync(join(out, PATHS.manifest))) return await resumeBundle(patch, options);
    // A refusal holds nothing of the user's, so going on from one is starting again.
    const restarts =
      resume && (await readdir(out).catch(() => [])).filter((name) => name !== PATHS.reply).join() === PATHS.refusal;
    if (resume && !restarts) throw usageError(`${out} holds no bundle to go on from.`, 'Run it without --resume.');
    if (inputs.length === 0) throw usageError('No input was given.', "Name the folder that holds the ticket's files.");
    await requireReplaceable(out, inputs, force || restarts);
    return await withScratch((staged) => makeBundle(inputs, staged, patch, { ...options, force: force || restarts }));
  } catch (error) {
    options.signal?.throwIfAborted();
    if (error instanceof ContentError) return { outcome: 'rejected', out, problems: error.problems };
    throw classify(error);
  }
}

async function makeBundle(
  inputs: string[],
  staged: string,
  patch: GivenFile | undefined,
  options: RunOptions,
): Promise<RunResult> {
  const { out, force = false } = options;
  let evidence: Evidence | undefined;
  try {
    step(options, 'Reading the ticket');
    const scrubber = new Scrubber(options.scrub);
    await stageInputs(await unpackInputs(inputs, out, options), staged, scrubber, options);
    const fix = patch && scrubFix(patch, scrubber);
    const vendor = await readVendor(options, scrubber);
    noteScrubbed(scrubber, options);
    evidence = await readEvidence(staged, options);
    evidence.builds = evidence.authoring && (await readBuilds(options.with ?? [], evidence.authoring));
    const draft = await makeDraft(requireSufficient(evidence), options);
    const runner = await openRunner(options.runner ?? 'auto', options, draft.base.reference);
    const searchEnds = performance.now() + (options.searchTimeoutMs ?? DEFAULT_SEARCH_TIMEOUT_MS);
    const reproduction = await runBuiltin(draft, runner, vendor, options).finally(() => runner.close());
    noteRuntime(draft, reproduction, runner.name === 'docker');
    for (const assumption of draft.ledger.inferred) notice(options, `Inferred: ${excerpt(assumption, LONGEST_NOTICE)}`);
    const settled = { ...options, runner: runner.name, baseImage: undefined };
    let replace = force;
    const deliver = async (given?: GivenFix, pins?: PinStory): Promise<Verdict> => {
      // A fix that cannot be used must not cost the reproduction.
      const gain = given && pins && pinOf(pins)?.gain;
      let bundle = await composeBundle(...withGain(draft, reproduction, gain), scrubber.report, pins);
      const [broken] = await brokenCitations(bundle);
      if (broken) throw new Error(broken);
      try {
        bundle = await withFix(bundle, draft.manifest, given, options);
        await warnOfLeaks(bundle, scrubber, options);
      } finally {
        if (!options.signal?.aborted) await publish(bundle, out, replace);
        replace = true;
      }
      return verified(settled, vendor);
    };
    if (fix || options.reproOnly) return { outcome: 'bundle', out, verdict: await deliver(fix) };
    const pins = await searchPins(draft, reproduction, vendor, searchEnds - performance.now(), settled);
    return { outcome: 'bundle', out, verdict: await offerPin(pins, deliver, options) };
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    const refusal = composeRefusal(error, evidence);
    await publish(treeOf({ [PATHS.refusal]: formatJson(refusal), [PATHS.reply]: replyToRefusal(refusal) }), out, force);
    return { outcome: 'refusal', out, refusal };
  }
}

async function resumeBundle(patch: GivenFile | undefined, options: RunOptions): Promise<RunResult> {
  for (const hint of ['entry', 'args', 'with'] as const)
    if (options[hint]) notice(options, `--${hint} has no effect on a bundle that is resumed. --force makes it anew.`);
  const bundle = await readTree(options.out);
  const broken = await brokenCitations(bundle);
  if (broken.length > 0) throw new ContentError(...broken);
  const scrubber = await scrubberFor(bundle, patch, options);
  const fix = patch && scrubFix(patch, scrubber);
  const vendor = await readVendor(options, scrubber);
  noteScrubbed(scrubber, options);
  const fixed = await withFix(await coverNewHosts(bundle), await readManifest(bundle), fix, options);
  await warnOfLeaks(fixed, scrubber, options);
  await update(bundle, fixed, options.out);
  return {
    outcome: 'bundle',
    out: options.out,
    verdict: await verified({ ...options, runner: options.runner ?? 'auto' }, vendor),
  };
}

async function withFix(
  bundle: Tree,
  manifest: Manifest,
  patch: GivenFix | undefined,
  options: RunOptions,
): Promise<Tree> {
  if (!patch) return bundle;
  const authoring = AUTHORINGS.find(({ ecosystem }) => ecosystem.language === manifest.language);
  if (!authoring)
    throw usageError(`A fix cannot be added to a ${manifest.language} bundle.`, `Write ${PATHS.patch} by hand.`);
  return addFix(bundle, manifest, authoring, patch, options);
}

async function verified({ out, patch, ...options }: RunOptions, vendor: Vendor): Promise<Verdict> {
  let verdict = await verifyBundle(out, options);
  if (await addMissingRoutes(out, verdict, vendor, options)) verdict = await verifyBundle(out, options);
  await writeReply(out, verdict, options);
  return verdict;
}

/** Says so where the image does not hold the very version that the customer runs. */
function noteRuntime({ evidence, base, ledger }: Draft, { runtimeVersion }: Reproduction, ranInImage: boolean): void {
  const stated = evidence.runtime?.version;
  const held = ranInImage ? runtimeVersion : base.version;
  if (!stated || `${held}.`.startsWith(`${stated}.`)) return;
  ledger.infer(
    `The customer runs ${evidence.authoring.ecosystem.runtimeName} ${stated}; the base image has ${held}, the nearest that could be had.`,
  );
}
