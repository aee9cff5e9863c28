import { readTreeUnfetched } from '../bundle/disk.ts';
import { type CaseResult, caseResult, type SuiteReport } from '../bundle/suite-report.ts';
import { ContentError } from '../core/errors.ts';
import { decideGate } from './gate.ts';
import { History } from './history.ts';
import { STORED_CHECKS } from './import/stored.ts';
import { type Judged, judgeStored } from './judge.ts';
import { departureOf } from './lint.ts';
import { savedVerdict } from './list.ts';
import type { SuiteOptions } from './options.ts';
import { type BrokenCase, type Case, Suite } from './store.ts';

/** A report from what is saved in a suite: each case's verdict, and its history. It runs nothing. */
export async function explainSuite(options: SuiteOptions): Promise<SuiteReport> {
  const suite = await Suite.open(options.suite);
  const history = await History.read(suite.root, options.history);
  const cases: CaseResult[] = [];
  for (const each of await suite.cases()) {
    options.signal?.throwIfAborted();
    const { id, record } = each;
    const judged = await judgeSaved(each, history).catch((error): Judged => {
      if (!(error instanceof ContentError)) throw error;
      return { status: 'failed', reason: error.problems[0] as string };
    });
    const { key, kind, title, expect } = record ?? {};
    const state = record?.kind === 'bundle' ? history.stateOf(record) : null;
    cases.push(caseResult({ id, key, kind, title, expect, state, ...judged }));
  }
  return decideGate({ on: null, shard: null, ids: cases.map(({ id }) => id), cases }, {}, () => false);
}

async function judgeSaved(each: Case | BrokenCase, history: History): Promise<Judged & Pick<CaseResult, 'verdict'>> {
  if (!each.record) return { status: each.refusal ? 'error' : 'failed', reason: each.problem };
  const { record } = each;
  const files = await readTreeUnfetched(each.folder);
  const departure = await departureOf(record, files);
  if (departure) return { status: 'failed', reason: departure };
  if (record.kind !== 'bundle') return STORED_CHECKS[record.kind](files);
  const [verdict, last] = [await savedVerdict(each), history.eventsOf(record.key).at(-1)];
  if (last?.bug === 'present' && record.expect !== 'open')
    return {
      status: 'failed',
      reason: `The bug was seen on ${last.at.slice(0, 10)}, in ${last.on}.`,
      bug: 'present',
      verdict,
    };
  const error = { kind: 'usage', message: 'It has no saved verdict.', hint: 'Run `faultcase suite check`.' };
  return verdict ? { ...judgeStored(record, verdict), verdict } : { status: 'error', reason: error.message, error };
}
