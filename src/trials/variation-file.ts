import { type Tree, treeOf } from '../bundle/tree.ts';

/** Past this many for one request, the code is taken to be trying without end. */
const MOST_TRIES = 150;

/** With it the harness skips pauses, and stops code that tries without end. */
export function variationFile(skew = 0, stallSeconds?: number): Tree {
  return treeOf({ 'variation.json': JSON.stringify({ skew, most_tries: MOST_TRIES, stall_seconds: stallSeconds }) });
}
