import type { Scrubbed } from '../../bundle/evidence.ts';
import { FORMAT_VERSION } from '../../bundle/format.ts';
import { PATHS } from '../../bundle/layout.ts';
import { fileAt, mergeTrees, type Tree, treeOf, underFolder } from '../../bundle/tree.ts';
import { formatJson } from '../../core/json.ts';
import type { Reproduction } from '../adapters/builtin/builtin.ts';
import { assemble, type Draft } from '../draft/draft.ts';
import { renderAnalysis } from './analysis.ts';
import type { PinStory } from './pin-analysis.ts';
import { renderReadme } from './readme.ts';

/** The whole bundle, with no fix yet. */
export async function composeBundle(
  draft: Draft,
  reproduction: Reproduction,
  scrubbed: Scrubbed[],
  pins?: PinStory,
): Promise<Tree> {
  const { evidence, ledger } = draft;
  const { scenario, fixture, signature } = reproduction;
  const manifest = { ...draft.manifest, control: fixture.control !== undefined };
  const inputs = new Map();
  for (const { name, path } of evidence.files) inputs.set(name, await fileAt(path));
  return mergeTrees(
    underFolder(PATHS.input, inputs),
    underFolder(PATHS.repro, assemble(draft, scenario, fixture)),
    treeOf({
      [PATHS.manifest]: formatJson(manifest),
      [PATHS.readme]: renderReadme(draft),
      [PATHS.signature]: formatJson(signature),
      [PATHS.evidence]: formatJson({
        format_version: FORMAT_VERSION,
        facts: ledger.facts,
        inferred: ledger.inferred,
        scrubbed,
      }),
      [PATHS.analysis]: renderAnalysis(draft, reproduction, pins),
      // A checkout that converted line endings would no longer fit its patch.
      '.gitattributes': '* -text\n',
    }),
  );
}
