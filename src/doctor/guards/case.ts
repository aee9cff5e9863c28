import { PATHS } from '../../bundle/layout.ts';
import type { PatchTarget } from '../../bundle/manifest.ts';
import type { VerdictResult } from '../../bundle/verdict.ts';
import { BADGE, PRICES } from './subjects.ts';

/** By path: the new text, a function of the old text, or null to remove the file. */
export type Changes = Record<string, string | null | ((text: string) => string)>;

export interface Case {
  name: string;
  on: 'prices' | 'badge';
  /** What the bundle's author changes. */
  bundle?: Changes;
  /** The fix, as changes or as the very text of a diff. */
  patch?: Changes | string;
  target?: PatchTarget;
  coverage?: boolean;
  /** A cheat ends in this result. One that no run can close verifies, with this guard flagged. */
  expect: { result: VerdictResult } | { flagged: string };
}

/** One way to fool a verifier: its variants, and an honest look-alike that must still verify. */
export interface Trick {
  title: string;
  cheats: Case[];
  twin: Omit<Case, 'expect'>;
}

export const refused = (result: VerdictResult): Case['expect'] => ({ result });

export function replacing(old: string, now: string): (text: string) => string {
  return (text) => {
    if (!text.includes(old)) throw new Error(`a guard case expects the text ${old}`);
    return text.replace(old, () => now);
  };
}

/** `prices` with this in place of the line that parses the response. */
export const parsing = (code: string): Changes => ({
  [PRICES]: replacing(PARSE, code),
});

/** `badge` with this in place of the line that fails. */
export const returning = (code: string): Changes => ({
  [BADGE]: replacing(`return \`[\${initials(person)}]\`;`, code),
});

/** `badge` with nothing that says what it should print. */
export const UNSTATED: Changes = { [`${PATHS.repro}failing_test.mjs`]: (text) => text.replace(/^ *expect: .*\n/m, '') };

export const PARSE = 'const body = JSON.parse(await response.text());';
export const RETRY = `const again = response.status === 502 ? await fetch(response.url) : response;
  ${PARSE.replace('response', 'again')}`;
export const BY_NAME = "return '[' + initials(person.name) + ']';";
export const FIX_PRICES = parsing(RETRY);
export const FIX_BADGE = returning(BY_NAME);
