import { stat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { archiveAt, withUnpacked } from '../bundle/archive/open.ts';
import { snapshotTree } from '../bundle/disk.ts';
import { PATHS, WORKSPACE } from '../bundle/layout.ts';
import { withLease } from '../bundle/lease.ts';
import { hashBundle, readSavedVerdict } from '../bundle/read.ts';
import { isSuite } from '../bundle/suite.ts';
import type { Tree } from '../bundle/tree.ts';
import type { Verdict } from '../bundle/verdict.ts';
import { writeAtomically } from '../core/atomic.ts';
import { classify, codeOf, usageError } from '../core/errors.ts';
import { type GivenFile, readGivenFile } from '../core/given-file.ts';
import { formatJson } from '../core/json.ts';
import { notice, requireValid, step } from '../core/options.ts';
import { withScratch } from '../core/scratch.ts';
import { requireArchives } from '../ecosystem/restore.ts';
import { openRunner } from '../runner/open.ts';
import type { Runner } from '../runner/runner.ts';
import { decide, type Facts, outcomeOf } from './decide.ts';
import { runExperiments } from './experiments.ts';
import { Findings } from './findings.ts';
import { type Fix, inspectFix } from './fix.ts';
import { planFlaky } from './flaky.ts';
import { readGolden } from './golden.ts';
import { inspectBundle } from './inspect.ts';
import type { VerifyOptions } from './options.ts';
import { asPatch, type Substitute } from './substitute.ts';

const DEFAULT_RUNS = 3;

/**
 * Checks a bundle, runs it before and after its patch, and resolves to the verdict. An infrastructure error
 * is a verdict too, `INFRA_ERROR`. It rejects with a `FaultcaseError` only for wrong usage or a bug of ours.
 */
export function verifyBundle(folder: string, options: VerifyOptions = {}): Promise<Verdict> {
  return verifyWith(folder, options, undefined);
}

/** The same, where the second phase may run other code or packages. */
export async function verifyWith(
  folder: string,
  options: VerifyOptions,
  substitute: Substitute | undefined,
): Promise<Verdict> {
  requireValid(options);
  if (options.reproOnly && (options.patch !== undefined || options.coverage || options.requireFix)) {
    throw usageError('--repro-only checks no fix, so it cannot go with --patch, --coverage or --require-fix.');
  }
  const isPacked = archiveAt(folder) !== undefined;
  if (!isPacked) await requireFolder(folder);
  const isSaved = options.write !== false && !isPacked && options.patch === undefined && !substitute;
  if (!isSaved) return judge(folder, options, substitute);
  return withLease(folder, options, async (leased) => {
    const verdict = await judge(folder, leased, substitute);
    // With no snapshot, fix/ might be a link that leads anywhere.
    if (!verdict.error && verdict.bundle_sha256) await save(folder, verdict, options);
    return verdict;
  });
}

async function judge(folder: string, options: VerifyOptions, substitute: Substitute | undefined): Promise<Verdict> {
  const patch = options.patch === undefined ? undefined : await readGivenFile('--patch', options.patch, options);
  const findings = new Findings();
  const facts = await firstFacts(basename(resolve(folder)), findings, options);
  try {
    await withUnpacked(folder, options, async (root, inner) => {
      if (root !== folder) await requireFolder(root);
      await withScratch((scratch) => gather({ folder: root, scratch, patch, substitute }, facts, findings, inner));
    });
  } catch (thrown) {
    options.signal?.throwIfAborted();
    const error = classify(thrown);
    if (error.kind !== 'infrastructure') throw error;
    facts.infrastructure = { message: error.message, hint: error.hint };
  }
  options.signal?.throwIfAborted();
  return decide(facts);
}

/** The verdict on a snapshot, from a runner that stays open. Nothing is saved, and an infrastructure error is thrown. */
export async function verifyTree(tree: Tree, runner: Runner, options: VerifyOptions): Promise<Verdict> {
  const findings = new Findings();
  const facts = await firstFacts('bundle', findings, options);
  await examine(tree, { runner }, facts, findings, options);
  return decide(facts);
}

async function firstFacts(bundle: string, findings: Findings, options: VerifyOptions): Promise<Facts> {
  return {
    bundle,
    runner: options.runner ?? 'docker',
    runs: options.runs ?? DEFAULT_RUNS,
    reproOnly: options.reproOnly ?? false,
    staticProblems: findings.problems,
    guards: findings.guards,
    golden: options.against === undefined ? undefined : await readGolden(options.against, options),
    patchTarget: null,
    hasPatch: false,
    bundleSha256: null,
    patchSha256: null,
    image: null,
    platform: null,
  };
}

interface Subject {
  folder: string;
  scratch: string;
  patch: GivenFile | undefined;
  substitute: Substitute | undefined;
}

async function gather(
  { folder, scratch, patch, substitute }: Subject,
  facts: Facts,
  findings: Findings,
  options: VerifyOptions,
): Promise<void> {
  await requireArchives(folder, options);
  step(options, 'Checking the bundle');
  const tree = await findings.read(() => snapshotTree(folder, scratch));
  if (tree) await examine(tree, { patch, substitute }, facts, findings, options);
}

async function examine(
  tree: Tree,
  { patch, substitute, runner: lent }: Partial<Subject> & { runner?: Runner },
  facts: Facts,
  findings: Findings,
  options: VerifyOptions,
): Promise<void> {
  facts.bundleSha256 = hashBundle(tree);
  const bundle = await inspectBundle(tree, findings);
  if (!bundle) return;
  const fix: Fix = facts.reproOnly ? { target: null, sha256: null } : await inspectFix(bundle, patch, findings);
  Object.assign(facts, {
    bundle: bundle.manifest.id,
    flaky: bundle.manifest.flaky ? planFlaky(bundle.manifest, facts.runs) : undefined,
    signature: bundle.signature,
    patchTarget: fix.target,
    patchSha256: fix.sha256,
    hasPatch: fix.applied !== undefined,
    // The classic tool counts this as verified, and its bundles verify here as they do there.
    reproOnly: facts.reproOnly || (bundle.classic && fix.target === 'server_contract' && !options.requireFix),
  } satisfies Partial<Facts>);
  if (outcomeOf(facts)) return;
  const applied = substitute ? await asPatch(bundle, fix.applied, substitute) : fix.applied;
  if (substitute) {
    Object.assign(facts, {
      inPlace: substitute.description,
      hasPatch: true,
      reproOnly: false,
    } satisfies Partial<Facts>);
    if (!substitute.withPatch) Object.assign(facts, { patchTarget: null, patchSha256: null } satisfies Partial<Facts>);
  }

  const runner = lent ?? (await openRunner(options.runner ?? 'docker', options));
  facts.runner = runner.name;
  try {
    await runExperiments(runner, bundle, applied, facts, options);
  } finally {
    if (!lent) await runner.close();
  }
}

export async function requireFolder(folder: string): Promise<void> {
  const has = (path: string): Promise<boolean> =>
    stat(join(folder, path)).then(
      () => true,
      (error) => codeOf(error) === 'EACCES',
    );
  if ((await has(WORKSPACE.state)) && !(await has(PATHS.manifest))) {
    const hint = 'Go on with `faultcase run --resume`.';
    throw usageError(`${folder} is a workspace in which nothing has been reproduced yet.`, hint);
  }
  if ((await has(PATHS.manifest)) || (await has(PATHS.repro))) return;
  if (await has(PATHS.refusal)) {
    throw usageError(`${folder} holds a refusal and no bundle.`, `See ${join(folder, PATHS.refusal)}.`);
  }
  if (isSuite(folder))
    throw usageError(
      `${folder} is a suite.`,
      `Use \`faultcase suite check\`, or name one case: ${join(folder, 'cases', 'ID')}.`,
    );
  if (!(await has('.'))) throw usageError(`${folder} does not exist.`, 'Give the folder that `faultcase run` wrote.');
  const hint = (await has(join('..', PATHS.manifest)))
    ? `Give the folder above it: ${join(folder, '..')}`
    : 'Give the folder that `faultcase run` wrote. If this is a ticket, give it to `faultcase run` first.';
  throw usageError(`${folder} is not a bundle: it has neither ${PATHS.manifest} nor ${PATHS.repro}.`, hint);
}

/** A bundle on a read-only disk still gets its verdict. */
async function save(folder: string, verdict: Verdict, options: VerifyOptions): Promise<void> {
  const saved = verdict.result === 'VERIFIED_REPRO_ONLY' ? await readSavedVerdict(folder) : undefined;
  // That verdict says all that this one does, and more.
  if (saved?.result === 'VERIFIED' && saved.bundle_sha256 === verdict.bundle_sha256) return;
  try {
    await writeAtomically(join(folder, PATHS.verification), formatJson(verdict));
  } catch (error) {
    notice(options, `The verdict was not saved to ${PATHS.verification} (${codeOf(error) ?? 'it cannot be written'}).`);
  }
}
