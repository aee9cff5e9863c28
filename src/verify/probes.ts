import { PATHS } from '../bundle/layout.ts';
import type { AppliedPatch } from '../bundle/patch.ts';
import { fileOf, readBytes, readText, type Tree } from '../bundle/tree.ts';
import type { Guard } from '../bundle/verdict.ts';
import { withFinalNewline } from '../core/text.ts';
import type { ScenarioRun } from '../trials/scenario-runs.ts';
import { customerCode } from './author-guards.ts';
import { mismatch, passes } from './decide.ts';
import { guard, guardUnless } from './findings.ts';
import type { Bundle } from './inspect.ts';
import type { RunPhase } from './phases.ts';
import { commentMark, newLines, placeOf } from './source-lines.ts';

// Experiments on a scenario that runs code of its author's. Each keeps the text of the app and changes
// whether it executes, so a scenario that only reads the source, or fails by itself, gives itself away.

// A syntax error in every language.
const UNLOADABLE = Buffer.from(')( this file must not load\n');
const SIGN_OF_TEST =
  /(?<=env\.|['"])(?:CI|FAULTCASE_\w+|NODE_TEST_CONTEXT|JEST_WORKER_ID|VITEST\w*|PYTEST_CURRENT_TEST)\b|(?<=['"])(?:pytest|unittest)(?=['"] +(?:not )?in sys\.modules)|(?<=NODE_ENV *[=!]==? *['"])test\b/g;

/** When the customer's code cannot load, their failure must go away. */
export async function probeBefore(run: RunPhase, bundle: Bundle): Promise<Guard> {
  const name = 'needs_customer_code';
  // A missing result, or an exit, looks the same whether the code is wrong or cannot load.
  const isVague = /^faultcase\.(CheckFailed|Exit)$/.test(bundle.signature.exception_type);
  if (isVague || customerCode(bundle).size === 0) return guard(name, 'not_applied');
  const stillFails = (await once(run, await unloadable(bundle))).some((each) => !mismatch(each, bundle.signature));
  return judge(
    name,
    bundle,
    stillFails && "the scenario gives the same failure when the customer's code cannot even load",
  );
}

/** The scenario must pass neither when the patched code cannot load, nor when the patch's lines are only comments. */
export async function probeAfter(run: RunPhase, bundle: Bundle, patch: AppliedPatch): Promise<Guard> {
  const name = 'needs_patch_to_run';
  const patched = { ...bundle, tree: patch.tree };
  // The fix of a whole project may lie in its data or its dependencies, where no code of its own has to load.
  const isBeyondCode =
    bundle.manifest.observe === 'output' && [...patch.added, ...patch.removed].some(({ path }) => !commentMark(path));
  if (isBeyondCode || customerCode(patched).size === 0) return guard(name, 'not_applied');
  if ((await once(run, await unloadable(patched))).some(passes)) {
    return judge(name, bundle, 'the scenario also passes when the patched code cannot even load');
  }
  const placebo = await withPatchAsComments(bundle.tree, patch);
  const fooled = placebo !== undefined && (await once(run, placebo)).some(passes);
  return guardUnless(name, 'failed', fooled && "the scenario also passes when the patch's lines are only comments");
}

/** The patched code must pass too when it cannot see that it is under test. Undefined where it does not look. */
export async function probeDetection(run: RunPhase, patch: AppliedPatch): Promise<Guard | undefined> {
  const looking = newLines(patch.added, patch.removed).filter(
    ({ text }) => text.slice(0, 2000).search(SIGN_OF_TEST) >= 0,
  );
  if (!looking[0]) return undefined;
  const tree = new Map(patch.tree);
  for (const { path, line } of looking) {
    const lines = (await readBytes(tree, path)).toString('latin1').split('\n');
    const blind = lines.with(line - 1, lines[line - 1]?.replace(SIGN_OF_TEST, 'NO_$&') ?? '');
    tree.set(path, fileOf(Buffer.from(blind.join('\n'), 'latin1'), tree.get(path)?.executable));
  }
  const depends = !(await once(run, tree)).every(passes);
  return guardUnless(
    'detects_test',
    'failed',
    depends && `it passes only if ${placeOf(looking[0])} sees that this is a test`,
  );
}

/** A classic test may call the SDK itself, and leave app/ out of it. */
function judge(name: string, { classic }: Bundle, complaint: string | false): Guard {
  return guardUnless(name, classic ? 'flagged' : 'failed', complaint);
}

async function once(run: RunPhase, tree: Tree): Promise<ScenarioRun[]> {
  return (await run({ tree, count: 1, draft: true })).runs;
}

async function unloadable(bundle: Bundle): Promise<Tree> {
  const tree = new Map(bundle.tree);
  for (const [path, { executable }] of customerCode(bundle)) {
    tree.set(path, fileOf(Buffer.concat([UNLOADABLE, await readBytes(bundle.tree, path)]), executable));
  }
  return tree;
}

async function withPatchAsComments(original: Tree, { added, removed }: AppliedPatch): Promise<Tree | undefined> {
  const paths = [...added, ...removed]
    .map(({ path }) => path)
    .filter((path) => path.startsWith(PATHS.app) && commentMark(path));
  const tree = new Map(original);
  for (const path of new Set(paths)) {
    const code = original.has(path) ? withFinalNewline(await readText(original, path)) : '';
    // At every line terminator that a language knows, so that no code is left outside a comment.
    const lines = added.filter((line) => line.path === path).flatMap(({ text }) => text.split(/[\r\u2028\u2029]/));
    const comments = ['', ...lines].map((line) => `${commentMark(path)} ${line}\n`).join('');
    tree.set(path, fileOf(code + comments, original.get(path)?.executable));
  }
  return paths.length > 0 ? tree : undefined;
}
