import { PATHS } from '../bundle/layout.ts';
import { filterTree, type Tree, treeOf } from '../bundle/tree.ts';
import type { Verdict } from '../bundle/verdict.ts';
import { ContentError, classify, usageError } from '../core/errors.ts';
import { formatJson } from '../core/json.ts';
import { type ExecutionOptions, notice, requireValid } from '../core/options.ts';
import { someOf } from '../core/text.ts';
import { openRunner } from '../runner/open.ts';
import { markOpaque } from '../scrub/around.ts';
import type { Scrubber } from '../scrub/scrubber.ts';
import { verifyBundle } from '../verify/verify.ts';
import type { Capture } from './capture/capture.ts';
import { composeCaptured, type Stage, stageOf } from './capture/compose.ts';
import { conceal } from './capture/conceal.ts';
import { limitsOf } from './capture/endless.ts';
import { chooseFailure } from './capture/failure.ts';
import { addChange, type Change, isLock, withTestsOf } from './capture/fix.ts';
import { applyGiven } from './capture/given-patch.ts';
import { packagesFor } from './capture/language.ts';
import type { Packages } from './capture/packages/packages.ts';
import { withMoreMemory } from './capture/retry/memory.ts';
import type { Remedy } from './capture/retry/retry.ts';
import { withProjectScripts } from './capture/retry/scripts.ts';
import { withoutUnrelatedTests, withSteadyFailure } from './capture/retry/unrelated.ts';
import { requireNoneLive } from './capture/secrets.ts';
import { optionalFiles, type Selection, selectAmong } from './capture/select.ts';
import { publish, requireReplaceable } from './emit/output.ts';
import { noteScrubbed, warnOfLeaks } from './emit/secrets.ts';
import { composeRefusal } from './refuse.ts';
import type { RunResult } from './run-options.ts';
import { Refused } from './ticket/gate/refusal.ts';

const REMEDIES = [withMoreMemory, withSteadyFailure, withProjectScripts, withoutUnrelatedTests];

export interface BundleOptions extends ExecutionOptions {
  /** The folder to write. */
  out: string;
  force?: boolean;
  /** Which of the failures in the output, from 1. */
  pick?: number;
}

/** Writes the bundle of a command that failed, and verifies it. None of the project's code runs but through a runner. */
export async function bundleCommand(capture: Capture, options: BundleOptions): Promise<RunResult> {
  requireValid(options);
  await requireReplaceable(options.out, [], options.force ?? false);
  return settled(() => makeBundle({ ...capture, pick: options.pick }, REMEDIES, options), options);
}

/** Turns what `work` throws into its outcome. */
export async function settled(work: () => Promise<RunResult>, options: BundleOptions): Promise<RunResult> {
  const { out, force = false } = options;
  try {
    return { ...(await work()), captured: true };
  } catch (error) {
    options.signal?.throwIfAborted();
    if (error instanceof ContentError) throw usageError(error.message);
    if (!(error instanceof Refused)) throw classify(error);
    const refusal = composeRefusal(error, undefined);
    await publish(treeOf({ [PATHS.refusal]: formatJson(refusal) }), out, force);
    return { outcome: 'refusal', out, refusal, captured: true };
  }
}

/** What an earlier try has found out, and the next need not. */
interface Known {
  stage?: Stage;
  selection?: Selection;
}

/** Each of the `remedies` may lead to one more try. */
async function makeBundle(
  given: Capture,
  remedies: Remedy[],
  options: BundleOptions,
  known: Known = {},
): Promise<RunResult> {
  const { out, force = false } = options;
  const { fix, folder = '' } = given;
  const packages = packagesFor(given, options.baseImage);
  if (given.files.size === 0) throw usageError('The project has no files to capture.');
  // A fix that cannot be used must not cost the reproduction.
  let problems: string[] | undefined;
  const rejected = (error: unknown): undefined => {
    if (!(error instanceof ContentError)) throw error;
    problems = error.problems;
  };
  const isDiff = fix !== undefined && 'bytes' in fix;
  const after = isDiff
    ? await applyGiven(fix, given.files, folder, (path) => isLock(path, packages)).catch(rejected)
    : fix?.files;
  const files =
    !isDiff && fix?.tests === 'scenario' ? await withTestsOf(given.files, fix.files, packages) : given.files;

  const whole = await conceal({ ...given, files }, after, packages, options.scrub);
  // Before the slow steps: a command that did not fail, and a credential in a file that is sure to go in.
  chooseFailure(whole.capture);
  const optional = await optionalFiles(whole, packages);
  requireNoneLive(whole.live.filter(({ path }) => !optional.has(path)));
  const isMoved = after && (await packages?.movesVersions?.(files, after, folder));
  const installedAt = isMoved ? undefined : given.installedAt;
  const stage = known.stage ?? (await stageOf({ ...whole.capture, installedAt }, files, packages, options));
  const limits = await limitsOf(whole, stage, options);
  const limited = { ...whole, capture: { ...whole.capture, limits } };
  const selection = known.selection ?? (await selectAmong(optional, limited, stage, options));
  const { leftOut } = selection;
  // Again, since a value that only those files held is now a secret where the command prints it.
  const selected = (tree: Tree): Tree => filterTree(tree, (path) => !leftOut.has(path));
  const secrets = [...(given.secrets ?? []), ...whole.live.map(({ value }) => markOpaque(value))];
  const kept = { ...given, limits, secrets, files: selected(files) };
  const { capture, fixed, dropped, doubtful, scrubber, live } =
    leftOut.size > 0 ? await conceal(kept, after && selected(after), packages, options.scrub) : limited;
  // Another file may hold the same value, with nothing beside it to say what it is.
  requireNoneLive(live.filter((found) => whole.live.some(({ value }) => value.includes(found.value))));
  const chosen = chooseFailure(capture);
  noteScrubbed(scrubber, options);
  if (doubtful.length > 0)
    notice(options, `These look like made-up secrets, and go in as they are: ${someOf(doubtful, 10)}.`);
  const told = [...stage.notes, ...(dropped.length > 0 ? [`Left out: ${dropped.join(', ')}.`] : [])];
  if (!known.stage) for (const note of told) notice(options, note);
  const notes = [...told, ...selection.notes];
  let bundle = await composeCaptured(capture, chosen, { ...stage, notes }, scrubber.report, options);
  try {
    if (fix && after && fixed) {
      // A person's diff is handed back. Anyone else's fix is kept, so that the verdict says what is wrong with it.
      const change: Change = { name: fix.name, raw: [files, after], app: fixed, folder, isChecked: isDiff };
      bundle = (await addChange(bundle, change, packages, options).catch(rejected)) ?? bundle;
    }
    await warnOfLeaks(
      filterTree(bundle, (path) => !path.startsWith(PATHS.app)),
      scrubber,
      options,
    );
  } finally {
    if (!options.signal?.aborted) await publish(bundle, out, force);
  }
  if (problems) return { outcome: 'rejected', out, problems };
  const verdict = await verifyBundle(out, await verification(options, stage.image, packages));
  for (const remedy of remedies) {
    const changes = await remedy({ capture, fixed, signature: chosen.signature, stage, verdict }, options);
    if (!changes) continue;
    const others = remedies.filter((each) => each !== remedy);
    // With a setup, or more room, the command may get further and open more.
    const next = changes.setup || changes.limits ? { stage } : { stage, selection };
    return makeBundle({ ...given, ...changes }, others, { ...options, force: true }, next);
  }
  explain(verdict, scrubber, options);
  return { outcome: 'bundle', out, verdict };
}

/** Only what the verifier takes, on a runner that can have the image. */
async function verification(
  options: BundleOptions,
  image: string | undefined,
  packages: Packages | undefined,
): Promise<ExecutionOptions> {
  let { runner = 'auto' } = options;
  if (runner === 'auto' && !packages) runner = 'docker';
  if (runner === 'auto') {
    const opened = await openRunner(runner, options, image);
    await opened.close();
    runner = opened.name;
  }
  return Object.assign({ ...options, runner, baseImage: undefined }, { patch: undefined });
}

function explain({ result }: Verdict, { count }: Scrubber, options: ExecutionOptions): void {
  if (result === 'FAILED_PRE') {
    notice(
      options,
      'The bundle has no network, no .git, no file that was ignored or left out, and no variable but those named.',
    );
  }
  if (count > 0 && ['FAILED_PRE', 'FAILED_POST'].includes(result))
    notice(options, 'If the code depends on a value that was scrubbed, list it under scrub.keep in faultcase.yaml.');
}
