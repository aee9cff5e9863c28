import { isTransient } from '../../bundle/faults/catalogue.ts';
import type { JournalEntry, RunReport } from '../../bundle/run-report.ts';
import type { Nature } from '../../ecosystem/authoring.ts';

const BLANK = /\b(undefined|NaN)\b|\[object \w+\]|Invalid Date/g;
const BLANK_OR_NULL = new RegExp(String.raw`${BLANK.source}|\b(null|None)\b`, 'g');

export interface Comparison {
  nature: Nature;
  message: string;
  /** A package's own code threw, and that ended the program. */
  crashedInPackage?: boolean;
  /** The failing run, and the one that passed with the pin. */
  before: RunReport;
  after: RunReport;
  stderr: string;
  /** The server's data has nulls, so the code may rightly print some. */
  servesNull: boolean;
}

/**
 * Why a run that passed does not show a fix. The verifier reads a patch's lines for such tricks; a package's are not
 * in the patch, so only the runs can tell.
 */
export function reasonToDoubt(seen: Comparison): string | undefined {
  const { nature, before, after } = seen;
  if (after.requests.some(({ source }) => source === 'unscripted'))
    return 'it carried on after a request that no route answers';
  const lost = after.requests.find((request, i) => isError(request, nature) && !isMadeGood(request, after, i));
  if (lost) return `it carried on after ${lost.fault}, with no answer to that request`;
  if (after.oracle !== 'no_failure') return undefined;
  const blanks = ({ stdout }: RunReport): string[] => stdout.match(seen.servesNull ? BLANK : BLANK_OR_NULL) ?? [];
  if (blanks(after).length > blanks(before).length) return `it printed ${blanks(after).at(-1)} for a result`;
  if (nature === 'load' || (nature === 'crash' && seen.crashedInPackage)) return undefined;
  const message = (seen.message.trim().split('\n')[0] as string).slice(0, 60);
  const isRetried = after.requests.some(({ fault }) => fault);
  if (message.length > 8 && !isRetried && (after.stdout + seen.stderr).includes(message))
    return 'it still printed the error';
  return workOf(after, message) > workOf(before, message)
    ? undefined
    : 'it printed, wrote and requested nothing that the failing run did not';
}

/** An odd success may be read rightly by another version. So may a lasting error that the old one crashed on. */
function isError({ fault, status, taken }: JournalEntry, nature: Nature): boolean {
  return fault !== null && !taken && (isTransient(fault) || ((status ?? 500) >= 400 && nature !== 'crash'));
}

function isMadeGood(request: JournalEntry, { requests }: RunReport, at: number): boolean {
  const target = ({ method, url }: JournalEntry): string => `${method} ${url.replace(/^\w+:\/\/[^/]*|\?.*/g, '')}`;
  return requests.slice(at + 1).some((later) => (!later.fault || later.taken) && target(later) === target(request));
}

function workOf({ stdout, files, requests }: RunReport, message: string): number {
  const lines = [stdout, ...Object.values(files)].join('\n').split('\n');
  const isWork = (line: string): boolean => /^\S/.test(line) && !(message && line.includes(message));
  return lines.filter(isWork).length + requests.filter(({ fault }) => !fault).length;
}
