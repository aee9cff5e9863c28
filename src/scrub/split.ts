// A long key is often wrapped over several string literals, in which no rule would know it.

const PIECE = String.raw`[\w.~+/=-]{4,4000}`;
const RUN = new RegExp(String.raw`(["'])${PIECE}\1(?:[\s\\]{0,200}(?:\+\s{0,200})?\1${PIECE}\1){1,100}`, 'g');

/** The code with each run of adjacent literals as one, and the pieces of each run. */
export function joinLiterals(code: string): { joined: string; runs: string[][] } {
  const runs: string[][] = [];
  const joined = code.replace(RUN, (run: string, quote: string) => {
    const pieces = run.split(quote).filter((_, at) => at % 2 === 1);
    runs.push(pieces);
    return quote + pieces.join('') + quote;
  });
  return { joined, runs };
}
