import { join } from 'node:path';
import type { Case } from '../bundle/case.ts';
import { externalImages } from '../bundle/dockerfile.ts';
import { evidenceSchema, type Scrubbed } from '../bundle/evidence.ts';
import { readVersioned } from '../bundle/format.ts';
import { PATHS } from '../bundle/layout.ts';
import type { Manifest } from '../bundle/manifest.ts';
import { readManifest } from '../bundle/read.ts';
import { filterTree, mergeTrees, readText, subtree, type Tree } from '../bundle/tree.ts';
import { usageError } from '../core/errors.ts';
import type { ExecutionOptions } from '../core/options.ts';
import { openRunner } from '../runner/open.ts';
import { composeBundle } from './emit/bundle.ts';
import type { Vendor } from './reproduce/baseline/vendor.ts';
import { Lab } from './reproduce/lab.ts';
import { reproduce } from './reproduce/reproduce.ts';
import { type Draft, remakeDraft } from './ticket/draft/draft.ts';
import { requireSufficient } from './ticket/gate/gate.ts';
import type { Hints } from './ticket/hints.ts';
import { readEvidence } from './ticket/intake.ts';

/** What the search added to the assumptions of a draft. They are worked out again with the case. */
const OF_PACKAGES = /version|stated as|newest|registry|--with|base image|installed/i;

export interface Reopening extends ExecutionOptions {
  /** The folder that holds the bundle. */
  out: string;
  pick?: number;
}

/** The draft that a bundle was made from: its own inputs, read again, with its own packages and image. */
export async function draftOf(
  bundle: Tree,
  { out, pick, maxInputBytes, signal }: Reopening,
  given?: { manifest?: Manifest; hasAuthor?: boolean },
): Promise<Draft> {
  if (subtree(bundle, PATHS.input).size === 0)
    throw usageError(`${out} has no ${PATHS.input}, so ${PATHS.case} cannot be compiled again.`);
  const manifest = given?.manifest ?? (await readManifest(bundle));
  const { facts, inferred } = await readVersioned(bundle, PATHS.evidence, evidenceSchema);
  const evidence = await readEvidence(join(out, PATHS.input), {
    maxInputBytes,
    signal,
    pick,
    at: facts.find(({ kind }) => kind === 'failure'),
  });
  const isLocked = (path: string): boolean =>
    !/^(app|harness|tls)\/|^(fixture\.json|failing_test\.\w+|failure_signature\.json)$/.test(path);
  return remakeDraft(requireSufficient({ ...evidence, hasAuthor: given?.hasAuthor }), {
    base: {
      reference: externalImages(await readText(bundle, PATHS.dockerfile))[0] ?? '',
      version: manifest.runtime_version ?? '',
    },
    manifest: structuredClone(manifest),
    locked: filterTree(subtree(bundle, PATHS.repro), isLocked),
    facts,
    inferred: inferred.filter((assumption) => OF_PACKAGES.test(assumption) && !/^[A-Z*]+ \S+ /.test(assumption)),
  });
}

export async function withLab<T>(draft: Draft, options: ExecutionOptions, work: (lab: Lab) => Promise<T>): Promise<T> {
  const runner = await openRunner(options.runner ?? 'auto', options, draft.base.reference);
  return work(new Lab(draft, runner, options)).finally(() => runner.close());
}

/** The bundle made again from this case. It keeps its packages, its fix and any file of the user's own. */
export async function remade(bundle: Tree, stated: Case, vendor: Vendor, options: Reopening & Hints): Promise<Tree> {
  const scrubbed: Scrubbed[] = (await readVersioned(bundle, PATHS.evidence, evidenceSchema)).scrubbed ?? [];
  const { protected: ours } = await readManifest(bundle);
  const { draft, reproduction } = await withLab(await draftOf(bundle, options), options, (lab) =>
    reproduce(lab, stated, vendor, options),
  );
  const isKept = (path: string): boolean =>
    !ours.includes(path) && ![PATHS.harness, PATHS.tls].some((folder) => path.startsWith(folder));
  return mergeTrees(filterTree(bundle, isKept), await composeBundle(draft, reproduction, scrubbed));
}
