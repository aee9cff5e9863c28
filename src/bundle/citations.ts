import { z } from 'zod';
import { tryParseJson } from '../core/json.ts';
import { CODE_SPAN } from '../core/text.ts';
import { PATHS } from './layout.ts';
import { readText, readTextIfAny, type Tree } from './tree.ts';

const factsSchema = z.object({
  facts: z.array(z.object({ id: z.string(), file: z.string() })),
  inputs: z.record(z.string(), z.string()).default({}),
});

/** The citations in the analysis that lead nowhere: `[E1]` must be a fact about a file that is there or hashed, and `[R1]` a listed run. */
export async function brokenCitations(bundle: Tree): Promise<string[]> {
  if (!bundle.has(PATHS.analysis)) return [];
  const analysis = await readText(bundle, PATHS.analysis);
  const evidence = tryParseJson(await readTextIfAny(bundle, PATHS.evidence), factsSchema);
  const hashed = Object.keys(evidence?.inputs ?? {}).map((name) => PATHS.input + name);
  const facts = (evidence?.facts ?? [])
    .filter(({ file }) => bundle.has(file) || hashed.includes(file))
    .map(({ id }) => id);
  const known = new Set([...facts, ...listedRuns(analysis)]);
  // Quoted text is the customer's, and may hold anything.
  const cited = analysis.replace(CODE_SPAN, '').match(/(?<=\[)[ER]\d+(?=\])/g) ?? [];
  return [...new Set(cited)]
    .filter((id) => !known.has(id))
    .map(
      (id) =>
        `${PATHS.analysis}: [${id}] is no ${id.startsWith('E') ? 'fact about a file of the ticket' : 'run that it lists'}`,
    );
}

function listedRuns(analysis: string): string[] {
  return analysis.match(/(?<=^- )R\d+(?=: )/gm) ?? [];
}
