// What a build does to each bug, however many customers have met it.
import type { CaseRecord } from '../bundle/suite.ts';
import { type Bug, type CaseResult, type Effect, effectSchema } from '../bundle/suite-report.ts';
import type { Signature } from '../signature/failure.ts';
import { sameSignature } from '../signature/same-bug.ts';
import { headlineOf, signatureDifferences } from './signatures.ts';
import type { BrokenCase, Case } from './store.ts';

/** By id, the bug of each case that has a signature. A bug is named after its first case. */
export function bugsOf(cases: (Case | BrokenCase)[]): Map<string, Pick<CaseResult, 'group' | 'failure'>> {
  const firsts: [id: string, signature: Signature][] = [];
  const bugs = new Map<string, Pick<CaseResult, 'group' | 'failure'>>();
  for (const { id, record } of cases) {
    if (!record?.signature) continue;
    const signature = withoutCallers(record.signature);
    const first = firsts.find(([, other]) => isOneBug(other, signature));
    if (!first) firsts.push([id, signature]);
    bugs.set(id, { group: first?.[0] ?? id, failure: headlineOf(signature) });
  }
  return bugs;
}

export function effectOf(
  { expect }: CaseRecord,
  { status, bug }: Pick<CaseResult, 'status'> & Partial<CaseResult>,
): Effect {
  if (bug === 'present') return expect === 'open' ? 'still_open' : 'brought_back';
  if (bug === 'absent') return expect === 'open' ? 'fixed' : 'still_fixed';
  return status === 'failed' ? 'other_failure' : 'undecided';
}

/** The gravest first, both among the bugs and among the cases of each. */
export function groupByBug(cases: CaseResult[]): Bug[] {
  const gravity = ({ effect }: CaseResult): number => effectSchema.options.indexOf(effect as Effect);
  const bugs = new Map<string, Bug>();
  for (const { id, group, failure, effect } of cases.toSorted((a, b) => gravity(a) - gravity(b))) {
    if (!effect || !group) continue;
    const bug = bugs.get(group) ?? { failure: failure ?? id, cases: [] };
    bug.cases.push({ id, effect });
    bugs.set(group, bug);
  }
  return [...bugs.values()];
}

/** Each customer comes to a package's bug by their own way, so only the frame that threw counts. */
function withoutCallers(signature: Signature): Signature {
  return { ...signature, top_frames: signature.top_frames.slice(-1) };
}

function isOneBug(a: Signature, b: Signature): boolean {
  const isAlike = signatureDifferences(a, b).every(({ field }) => field === 'comparator_version');
  // One function of the app may fail in the same words on two fields.
  const isInApp = a.top_frames.some(([module]) => module.startsWith('app/'));
  return isAlike && (!isInApp || sameSignature(a, b).matches);
}
