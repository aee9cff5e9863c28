import { classicManifest, isClassic } from '../bundle/classic.ts';
import { downloads, externalImages, isPinned } from '../bundle/dockerfile.ts';
import { type Fixture, fixtureSchema } from '../bundle/fixture.ts';
import { readVersioned } from '../bundle/format.ts';
import { PATHS } from '../bundle/layout.ts';
import type { Manifest } from '../bundle/manifest.ts';
import { readManifest, readSignature } from '../bundle/read.ts';
import { readText, subtree, type Tree } from '../bundle/tree.ts';
import { ContentError } from '../core/errors.ts';
import type { Ecosystem } from '../ecosystem/ecosystem.ts';
import { ecosystemOf } from '../ecosystem/ecosystems.ts';
import { classicPython } from '../ecosystem/python/classic.ts';
import type { Signature } from '../signature/failure.ts';
import type { Findings } from './findings.ts';

/** A bundle whose files are all well formed. */
export interface Bundle {
  tree: Tree;
  manifest: Manifest;
  /** Written by the Python tool of the same name. */
  classic: boolean;
  /** Absent for a language that we know only through the run contract. */
  ecosystem?: Ecosystem;
  signature: Signature;
  /** Absent where the bundle's own code, and not our harness, reads it. */
  fixture?: Fixture;
}

/** The static checks of everything but the patch. Resolves to undefined where one failed. */
export async function inspectBundle(tree: Tree, findings: Findings): Promise<Bundle | undefined> {
  const classic = isClassic(tree);
  const own = classic ? undefined : await findings.read(() => readManifest(tree));
  const signature = await findings.guard('specific_signature', () => readSignature(tree));
  const manifest = classic ? await classicManifest(tree, signature) : own;
  const ecosystem = classic ? classicPython : own && ecosystemOf(own.language);
  await findings.guard('pinned_base', () => requirePinned(tree));
  if (ecosystem) {
    await findings.guard('hashed_lock', async () =>
      ContentError.throwIfAny(await ecosystem.lockProblems(subtree(tree, PATHS.repro))),
    );
  } else findings.note('hashed_lock', 'not_applied', 'faultcase knows no lock file for this language');
  const hasHarness = ecosystem !== undefined && subtree(tree, PATHS.harness).size > 0;
  if (hasHarness) {
    const needed = [
      PATHS.repro + ecosystem.testFile,
      ...['ca.pem', 'server.pem', 'server-key.pem'].map((name) => PATHS.tls + name),
    ];
    findings.problems.push(...needed.filter((path) => !tree.has(path)).map((path) => `${path}: missing`));
  }
  const fixture = hasHarness ? await findings.read(() => readVersioned(tree, PATHS.fixture, fixtureSchema)) : undefined;
  if (fixture && manifest?.control && !fixture.control) {
    findings.problems.push(`${PATHS.fixture}: control: missing, though ${PATHS.manifest} says that there is one`);
  }
  return manifest && signature && findings.problems.length === 0
    ? { tree, manifest, classic, ecosystem, signature, fixture }
    : undefined;
}

async function requirePinned(tree: Tree): Promise<void> {
  const dockerfile = await readText(tree, PATHS.dockerfile);
  const problems = [
    ...(/^\s*FROM\s/im.test(dockerfile) ? [] : ['FROM: missing']),
    ...externalImages(dockerfile)
      .filter((image) => !isPinned(image))
      .map((image) => `FROM: ${image} is not pinned; expected NAME:TAG@sha256:DIGEST`),
    ...downloads(dockerfile).map((source) => `ADD: ${source} could download, and a bundle builds offline`),
  ];
  ContentError.throwIfAny(problems.map((problem) => `${PATHS.dockerfile}: ${problem}`));
}
