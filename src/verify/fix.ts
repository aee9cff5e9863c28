import { PATHS } from '../bundle/layout.ts';
import type { PatchTarget } from '../bundle/manifest.ts';
import { type AppliedPatch, applyGivenPatch, applyPatch } from '../bundle/patch.ts';
import { readPatchTarget } from '../bundle/read.ts';
import { readBytes, sha256 } from '../bundle/tree.ts';
import type { GivenFile } from '../core/given-file.ts';
import type { Findings } from './findings.ts';
import type { Bundle } from './inspect.ts';
import { checkScope } from './patch-scope.ts';

export interface Fix {
  target: PatchTarget | null;
  sha256: string | null;
  /** Absent where there is no patch to run, or it was refused. */
  applied?: AppliedPatch;
}

/** Applies the bundle's patch, or the one given in its place, to a copy. */
export async function inspectFix(bundle: Bundle, given: GivenFile | undefined, findings: Findings): Promise<Fix> {
  const { tree } = bundle;
  const hasOwn = !given && (tree.has(PATHS.patch) || tree.has(PATHS.patchTarget));
  const declared = hasOwn ? await findings.read(() => readPatchTarget(tree)) : undefined;
  const fix: Fix = { target: declared ?? null, sha256: null };
  if (!given && (!declared || declared === 'server_contract')) return fix;
  await findings.guard('patch_scope', async () => {
    const { name, bytes } = given ?? { name: PATHS.patch, bytes: await readBytes(tree, PATHS.patch) };
    fix.sha256 = sha256(bytes);
    const applied = await (given ? applyGivenPatch : applyPatch)(tree, name, bytes);
    fix.target = await checkScope(bundle, applied.tree, name, declared);
    fix.applied = applied;
  });
  if (fix.applied && fix.target !== 'customer_code' && !bundle.classic) {
    findings.note(
      'registry_archives',
      'flagged',
      "the pin's archives match its lock, and were not checked against a registry",
    );
  }
  return fix;
}
