import { PATHS } from '../bundle/layout.ts';
import type { Manifest, PatchTarget } from '../bundle/manifest.ts';
import { foldPath } from '../bundle/patch.ts';
import { changedPaths, subtree, type Tree } from '../bundle/tree.ts';
import { ContentError } from '../core/errors.ts';
import { belongsToTests } from '../core/test-files.ts';
import type { Ecosystem } from '../ecosystem/ecosystem.ts';

export interface Scope {
  tree: Tree;
  manifest: Manifest;
  ecosystem?: Ecosystem;
}

/**
 * Checks what a patch changed against the allow-list, on the real trees, and resolves to its target.
 * With no declared target, it is the narrowest that fits. `name` is the patch's file.
 */
export async function checkScope(
  scope: Scope,
  patched: Tree,
  name: string,
  declared?: PatchTarget,
): Promise<PatchTarget> {
  const { tree, ecosystem } = scope;
  const changed = changedPaths(tree, patched);
  const lockFiles = ecosystem?.lockFiles.map((file) => PATHS.repro + file) ?? [];
  const [pins, others] = [true, false].map((wanted) =>
    changed.filter((path) => lockFiles.includes(path) === wanted),
  ) as [string[], string[]];
  const target =
    declared ?? (pins.length === 0 ? 'customer_code' : others.length === 0 ? 'dependency_pin' : 'code_and_pin');
  const problems = changed.length === 0 ? [`${name}: changes nothing`] : [];
  for (const path of changed) {
    const mayChange = pins.includes(path) ? target !== 'customer_code' : target !== 'dependency_pin';
    const reason =
      (!pins.includes(path) && whyProtected(scope, path)) || (!mayChange && `${PATHS.patchTarget} is ${target}`);
    if (reason) problems.push(`${name}: may not change ${path}: ${reason}`);
  }
  ContentError.throwIfAny(problems);
  if (ecosystem && pins.length > 0) {
    const [before, after] = [subtree(tree, PATHS.repro), subtree(patched, PATHS.repro)];
    const pinProblems = [...(await ecosystem.lockProblems(after)), ...(await ecosystem.pinProblems(before, after))];
    const claimed = scope.manifest.platforms ?? (await ecosystem.platformsOf?.(before)) ?? [];
    const kept = (await ecosystem.platformsOf?.(after)) ?? claimed;
    for (const lost of claimed.filter((platform) => !kept.includes(platform)))
      pinProblems.push(`the lock has no archives for ${lost}, which ${PATHS.manifest} says that the bundle runs on`);
    ContentError.throwIfAny(pinProblems.map((problem) => `${name}: once applied, ${problem}`));
  }
  return target;
}

export function isProtected({ protected: paths }: Manifest, path: string): boolean {
  return paths.some((each) => `${foldPath(path)}/`.startsWith(`${foldPath(each).replace(/\/(\*\*)?$/, '')}/`));
}

function whyProtected({ tree, manifest, ecosystem }: Scope, path: string): string | undefined {
  if (!path.startsWith(PATHS.app)) return `a patch may change only ${PATHS.app} and dependency versions`;
  const isTest = manifest.observe === 'output' && belongsToTests(path.slice(PATHS.app.length));
  if (isTest && (isProtected(manifest, path) || !tree.has(path)))
    return 'it is a part of the tests, and a fix must pass the tests as they are';
  if (isProtected(manifest, path)) return `${PATHS.manifest} protects it`;
  return ecosystem?.hookReason(path.slice(PATHS.app.length), subtree(tree, PATHS.repro));
}
