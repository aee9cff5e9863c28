import type { Scrubbed } from '../../bundle/evidence.ts';
import { FORMAT_VERSION } from '../../bundle/format.ts';
import { PATHS } from '../../bundle/layout.ts';
import { fileAt, mergeTrees, type Tree, treeOf, underFolder } from '../../bundle/tree.ts';
import { formatJson } from '../../core/json.ts';
import type { Reproduction } from '../reproduce/reproduction.ts';
import { assemble, type Draft } from '../ticket/draft/draft.ts';
import { isCaseName } from '../ticket/sources.ts';
import { renderAnalysis } from './analysis.ts';
import { withCase } from './case.ts';
import type { PinStory } from './pin-analysis.ts';
import { renderReadme } from './readme.ts';

/** Says so where the image does not hold the very version that the customer runs. */
export function noteRuntime(
  { evidence, base, ledger }: Draft,
  { runtimeVersion }: Reproduction,
  ranInImage: boolean,
): void {
  const stated = evidence.runtime?.version;
  const held = ranInImage ? runtimeVersion : base.version;
  if (!stated || `${held}.`.startsWith(`${stated}.`)) return;
  ledger.infer(
    `The customer runs ${evidence.authoring.ecosystem.runtimeName} ${stated}; the base image has ${held}, the nearest that could be had.`,
  );
}

/** The whole bundle, with no fix yet. */
export async function composeBundle(
  draft: Draft,
  reproduction: Reproduction,
  scrubbed: Scrubbed[],
  pins?: PinStory,
): Promise<Tree> {
  const { scenario, fixture, signature, case: settled } = reproduction;
  const manifest = { ...draft.manifest, control: fixture.control !== undefined };
  const bundle = mergeTrees(
    await composeEvidence(draft, scrubbed, reproduction.found?.delivery),
    underFolder(PATHS.repro, assemble(draft, scenario, fixture)),
    treeOf({
      [PATHS.manifest]: formatJson(manifest),
      [PATHS.readme]: renderReadme(draft),
      [PATHS.signature]: formatJson(signature),
      [PATHS.analysis]: renderAnalysis(draft, reproduction, scrubbed, pins),
      // A checkout that converted line endings would no longer fit its patch.
      '.gitattributes': '* -text\n',
    }),
  );
  return withCase(bundle, settled);
}

/** The part of the ticket that is carried, or else all of it as `input/`; and the facts that were taken from it. */
export async function composeEvidence(
  { evidence, ledger }: Draft,
  scrubbed: Scrubbed[],
  delivery?: string,
): Promise<Tree> {
  const { carried, files, hashes = {} } = evidence;
  const { facts, inferred } = ledger;
  const cited = new Set(facts.flatMap(({ file, against }) => [file, against?.file]));
  // Even the name of a file that is left out may say whose it is.
  const isLeftOut = (file: string): boolean => !!carried && file in hashes && !cited.has(PATHS.input + file);
  // A token's stand-in keeps its claims.
  const text = carried && formatJson(carried);
  const isUsed = (file: string, standIn = ''): boolean =>
    !text || !(file in hashes) || isCaseName(file) || text.includes(standIn);
  const noted = {
    format_version: FORMAT_VERSION,
    facts,
    inputs: Object.fromEntries(Object.entries(hashes).filter(([file]) => !isLeftOut(file))),
    inferred,
    delivery,
    scrubbed: scrubbed
      .filter(({ file }) => !isLeftOut(file) || isCaseName(file))
      .map(({ stand_in, ...place }) => ({ ...place, stand_in: isUsed(place.file, stand_in) ? stand_in : undefined })),
  };
  const tree = new Map(treeOf({ [PATHS.evidence]: formatJson(noted), ...(text && { [PATHS.ticket]: text }) }));
  for (const { name, path } of carried ? [] : files) tree.set(PATHS.input + name, await fileAt(path));
  return tree;
}
