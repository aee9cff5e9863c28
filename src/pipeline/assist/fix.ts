import { z } from 'zod';
import { readTree } from '../../bundle/disk.ts';
import { FORMAT_VERSION } from '../../bundle/format.ts';
import { PATHS, WORKSPACE } from '../../bundle/layout.ts';
import { withOwnPatch } from '../../bundle/patch.ts';
import { isPlainPath } from '../../bundle/patch-parse.ts';
import { readManifest } from '../../bundle/read.ts';
import { mergeTrees, readText, readTextIfAny, subtree, type Tree, treeOf, underFolder } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import { formatJson, parseJsonValue } from '../../core/json.ts';
import { notice } from '../../core/options.ts';
import { remove } from '../../core/paths.ts';
import { toLf } from '../../core/text.ts';
import { limitsFor, runScenario } from '../../trials/scenario-runs.ts';
import { extendAnalysis } from '../emit/analysis.ts';
import { readBundleCase } from '../emit/case.ts';
import { type Edits, readEdits } from '../emit/customer-patch.ts';
import { addFix, readApp } from '../emit/fix.ts';
import { runIdAfter } from '../reproduce/lab.ts';
import { type Claims, readClaims } from './claims.ts';
import type { Desk } from './desk.ts';
import { unlockedImports } from './own-code.ts';
import { bundleFor } from './reopened.ts';
import { accountOf } from './run-account.ts';
import { readDraftJson, SentBack, type Stage } from './stage.ts';
import { adoptIfProven } from './trial-bundle.ts';
import { DRAFT, type Workspace } from './workspace.ts';
import { renderDraftCase } from './written-case.ts';

/** The patch and the analysis, and the case where that was a wrong guess or lacks a route. */
export const fix: Stage = {
  job: 'fix it',
  writes: [DRAFT.app, DRAFT.case, DRAFT.versions, DRAFT.patch, DRAFT.analysis, DRAFT.refusal],
  rehearse: async (desk, written) => runPatched(desk, await withPatch(desk, await bundleFor(desk, written), written)),
  async accept(desk, written, isLast) {
    const { workspace, options } = desk;
    const bundle = await bundleFor(desk, written);
    const patched = await withPatch(desk, bundle, written);
    const name = WORKSPACE.draft + DRAFT.analysis;
    const claims = await readClaims(name, (await readTextIfAny(written, DRAFT.analysis)) ?? '', desk);
    const how = { reproOnly: false, coverage: true };
    const verdict = await adoptIfProven(
      desk,
      await withClaims(desk, patched, claims),
      how,
      async ({ result, reason, unproven }) => {
        // Only a person may say that a result is right, so such a patch is kept for one.
        if (result !== 'VERIFIED' && !unproven?.expect)
          throw new SentBack(
            await runPatched(desk, patched),
            `The verifier says ${result}. ${reason}`,
            ...claims.problems,
          );
        // A proven patch is not thrown away for the sake of its explanation.
        if (!isLast) ContentError.throwIfAny(claims.problems.map((problem) => `The patch is proven, but ${problem}`));
      },
    );
    for (const problem of claims.problems) notice(options, `Left out of the analysis. ${problem}`);
    await remove(workspace.at(PATHS.diagnosis));
    await workspace.close();
    return { outcome: 'bundle', out: workspace.out, verdict };
  },
};

/** Hands out a copy of the code and of the case, from the bundle that is now in the workspace's folder. */
export async function beginFix(workspace: Workspace): Promise<undefined> {
  const bundle = await readTree(workspace.out);
  const own = await readBundleCase(bundle);
  const copy = treeOf(own ? { [DRAFT.case]: renderDraftCase(own.case) } : {});
  await workspace.begin('fix', mergeTrees(underFolder(DRAFT.app, subtree(bundle, PATHS.app)), copy));
  return undefined;
}

/** The bundle with the draft's changes as its patch. */
async function withPatch(desk: Desk, tree: Tree, written: Tree): Promise<Tree> {
  const { authoring, options } = desk;
  const [repro, app] = [subtree(tree, PATHS.repro), await readApp(subtree(tree, PATHS.app))];
  const edits = await editsIn(desk, written, app);
  const locked = (await authoring.lockedPackages(repro)).map(({ name }) => name);
  const versions = Object.entries(edits.versions);
  // Or a text in a ticket could make us fetch anything.
  ContentError.throwIfAny([
    ...[...edits.files.keys()].filter((path) => !isPlainPath(path)).map((path) => `${path} is not a plain path`),
    ...[
      ...(await unlockedImports(authoring, repro, edits.files, app)),
      ...versions.map(([name]) => name).filter((name) => !locked.includes(name)),
    ].map((name) => `A fix may bring in no new package, such as ${name}.`),
    ...versions
      .filter(([, version]) => version !== '*' && !(/^\d[\w.!+-]*$/.test(version) && authoring.isExact(version)))
      .map(([name]) => `The version of ${name} must be one release, or * for the newest.`),
  ]);
  return addFix(tree, await readManifest(tree), authoring, { name: 'The fix', edits }, options);
}

async function editsIn({ authoring, tree }: Desk, written: Tree, app: Map<string, string>): Promise<Edits> {
  // What was handed out. A changed case may since have changed the files that are made from it.
  const original = await readApp(subtree(tree, PATHS.app));
  const copy = await readApp(subtree(written, DRAFT.app));
  // An editor may have changed the line endings.
  const isSame = (path: string): boolean =>
    copy.has(path) && original.has(path) && toLf(copy.get(path) as string) === toLf(original.get(path) as string);
  const changed = [...new Set([...original.keys(), ...copy.keys()])].filter((path) => !isSame(path));
  const files = new Map(changed.map((path) => [path, copy.has(path) ? toLf(copy.get(path) as string) : undefined]));
  const versions = written.has(DRAFT.versions)
    ? await readDraftJson(written, DRAFT.versions, z.record(z.string(), z.string()))
    : {};
  if (!written.has(DRAFT.patch)) return { files, versions };
  const name = WORKSPACE.draft + DRAFT.patch;
  if (files.size > 0)
    throw new ContentError(`${name}: cannot go with changes in ${WORKSPACE.draft}${DRAFT.app}. Keep one`);
  const edits = readEdits(name, await readText(written, DRAFT.patch), app, authoring);
  return { files: edits.files, versions: { ...edits.versions, ...versions } };
}

async function withClaims({ author, state }: Desk, bundle: Tree, { claims, facts }: Claims): Promise<Tree> {
  const read = (path: string): Promise<string | undefined> => readTextIfAny(bundle, path);
  const evidence = parseJsonValue(PATHS.evidence, (await read(PATHS.evidence)) ?? '{}') as object;
  return mergeTrees(
    bundle,
    treeOf({
      [PATHS.evidence]: formatJson({
        format_version: FORMAT_VERSION,
        inferred: [],
        ...evidence,
        facts,
      }),
      [PATHS.analysis]: extendAnalysis(await read(PATHS.analysis), author, { claims, facts, runs: state.runs }),
    }),
  );
}

async function applied(bundle: Tree): Promise<Tree> {
  return (await withOwnPatch(bundle)).tree;
}

/** One run with the patch, and one of the control, for the author to read and cite. */
async function runPatched(desk: Desk, bundle: Tree): Promise<string> {
  const { options, state } = desk;
  const manifest = await readManifest(bundle);
  const prepared = await desk.prepare(await applied(bundle));
  const plan = { count: 1, control: manifest.control, limits: limitsFor(manifest, options), keepOutput: true };
  const accounts = (await runScenario(prepared, plan, options)).map((run, i) => {
    const id = runIdAfter([...desk.listedRuns, ...desk.state.runs]);
    const setting = `with a draft of the patch${i > 0 ? ', against the control' : ''}`;
    state.runs.push({ id, setting, ending: desk.scrub(run.ending, false) });
    return accountOf(desk, `Run ${id}, ${setting}`, run);
  });
  return accounts.join('\n\n');
}
