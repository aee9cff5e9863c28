import { withFinalNewline } from '../../core/text.ts';
import type { Authoring } from '../../ecosystem/authoring.ts';
import type { Source } from './evidence.ts';

/**
 * One program from a snippet and the blocks that belong with it: before it those that define what it lacks, and after
 * it one that calls what it only defines. A block that defines the same names again is another attempt, and is left out.
 */
export async function joinPieces(main: Source, others: Source[], authoring: Authoring): Promise<Source> {
  let joined = main;
  let left = others.toSorted((a, b) => a.line - b.line);
  for (const _ of others) {
    const { free, defined, callables } = await authoring.calling.outline(joined.text);
    const uncalled = callables.filter(({ isUsed }) => !isUsed).map(({ name, className }) => className ?? name);
    const outlines = await Promise.all(left.map(({ text }) => authoring.calling.outline(text)));
    const apart = left
      .map((source, at) => ({ source, outline: outlines[at] as (typeof outlines)[0] }))
      .filter(({ outline }) => ![...outline.defined.keys()].some((name) => defined.has(name)));
    const before = apart.find(({ outline }) => [...outline.defined.keys()].some((name) => free.has(name)));
    const piece = before ?? apart.find(({ outline }) => uncalled.some((name) => outline.free.has(name)));
    if (!piece) break;
    left = left.filter((source) => source !== piece.source);
    const texts = before ? [piece.source.text, joined.text] : [joined.text, piece.source.text];
    joined = withText(joined, texts.map(withFinalNewline).join('\n'), authoring);
  }
  return joined;
}

function withText(source: Source, text: string, authoring: Authoring): Source {
  try {
    return { ...source, text, extension: undefined, program: authoring.readProgram(text) };
  } catch {
    // Pieces that are indented differently are no one program.
    return source;
  }
}
