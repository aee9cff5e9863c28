import type { Site } from './failure.ts';
import { type Certainty, type Finding, functionOf, isSameFile, isSameName, MISSING_VALUE } from './sites.ts';

/** A name that is no field and no part of a literal. It splits an expression as `expression.ts` spells one. */
const VARIABLE = /(?<![.\w$"#-])([A-Za-z_$][\w$]*)/;
const OTHER_CALLER: Certainty = {
  confidence: 'medium',
  basis: 'They fail at the same spot, for other callers, which may each have a fault of their own.',
};

/** Whether two failures in one function are at one spot of it. */
export function compareSpots(known: Site, seen: Site, message: string): Finding[] {
  const code = compareCode(known, seen);
  if (code && !code.matches) return [code];
  const isVague = MISSING_VALUE.test(message);
  const findings = [code ?? [], comparePositions(known, seen, code !== undefined, isVague) ?? []].flat();
  if (!mayBlameCaller(known, seen, isVague)) return findings;
  return findings.map((finding) => (finding.confidence === 'high' ? { ...finding, ...OTHER_CALLER } : finding));
}

/** What a function throws, or lacks in a bare variable, may be the fault of each caller in a way of its own. */
function mayBlameCaller(known: Site, seen: Site, isVague: boolean): boolean {
  const isOfField = /[.[].*[.[]/.test(known.expression ?? seen.expression ?? '');
  return known.frames.at(-2)?.name !== seen.frames.at(-2)?.name && !(isVague && isOfField);
}

function compareCode(known: Site, seen: Site): Finding | undefined {
  const [expected, observed] = [known, seen].map(({ expression, statement }) => expression ?? statement);
  if (!expected || !observed) return undefined;
  const shown = { field: 'expression' as const, expected, observed };
  if (known.expression && seen.expression) {
    const matches = isSameExpression(expected, observed, known, seen);
    return { matches, shown, confidence: 'high', basis: 'The same expression fails in the same function.' };
  }
  const matches = known.expression
    ? observed.includes(expected)
    : expected === observed || (seen.expression !== undefined && expected.includes(observed));
  return { matches, shown };
}

/** A build may rename variables, and never renames fields. */
function isSameExpression(expected: string, observed: string, known: Site, seen: Site): boolean {
  const isMinified = known.build === 'minified' || seen.build === 'minified';
  const [a, b] = [expected.split(VARIABLE), observed.split(VARIABLE)];
  const isSame = (part: string, i: number): boolean => {
    const other = b[i] as string;
    const isVariable = i % 2 === 1;
    return isVariable ? isMinified || isSameName(part, other, known, seen) : part === other;
  };
  return a.length === b.length && a.every(isSame);
}

function comparePositions(known: Site, seen: Site, isSameCode: boolean, isVague: boolean): Finding | undefined {
  const [a, b] = [known.frames.at(-1), seen.frames.at(-1)];
  if (!a?.line || !b?.line || !isSameFile(known, seen)) return undefined;
  const [expected = '', observed = ''] = [a, b].map(({ line, column }) => (column ? `${line}:${column}` : `${line}`));
  const shown = { field: 'position' as const, expected, observed };
  const hasColumns = Boolean(a.column && b.column);
  const isOtherColumn = hasColumns && a.column !== b.column;
  if (a.line === b.line && !isOtherColumn) {
    const basis = 'They fail at the same line and column of the same function.';
    return hasColumns ? { matches: true, shown, confidence: 'high', basis } : undefined;
  }
  if (a.line !== b.line && hasCallerBelow(known, seen, Math.max(a.line, b.line))) {
    const basis = 'They fail on different lines, and a caller further down has not moved.';
    return { matches: false, shown, confidence: 'medium', basis };
  }
  if (isSameCode) return undefined;
  // Every build of minified code has other columns.
  if (a.line === b.line && known.build !== 'minified')
    return { matches: false, shown, confidence: 'medium', basis: 'They fail at different columns of one line.' };
  const basis = 'The positions differ, and no source line shows whether the code has moved.';
  const isToldOtherwise = !isVague && functionOf(known) !== undefined;
  if (isOtherColumn && !isToldOtherwise) return { matches: false, shown, confidence: 'low', basis };
  return { matches: true, confidence: 'low', basis };
}

/** An edit that moved the failing line would have moved such a caller too. */
function hasCallerBelow(known: Site, seen: Site, line: number): boolean {
  const [a = [], b = []] = [known, seen].map(({ frames }) =>
    frames.filter((frame) => !frame.elsewhere && frame.line > line).map((frame) => `${frame.name} ${frame.line}`),
  );
  return a.some((caller) => b.includes(caller));
}
