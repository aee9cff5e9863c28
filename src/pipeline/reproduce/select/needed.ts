/**
 * The few `words` that must be kept for `holds` to be true, which it is with all of them. By halving, as QuickXplain
 * does, so it takes some two runs for each doubling of their number. Those that come first are kept the more readily.
 */
export async function neededAmong(words: string[], holds: (kept: string[]) => Promise<boolean>): Promise<string[]> {
  const among = async (kept: string[], open: string[], isKnownToFail: boolean): Promise<string[]> => {
    if (open.length === 0 || (!isKnownToFail && (await holds(kept)))) return [];
    if (open.length === 1) return open;
    const half = Math.ceil(open.length / 2);
    const [first, second] = [open.slice(0, half), open.slice(half)];
    const ofSecond = await among([...kept, ...first], second, false);
    const ofFirst = await among([...kept, ...ofSecond], first, ofSecond.length === 0);
    return [...ofFirst, ...ofSecond];
  };
  return among([], words, true);
}
