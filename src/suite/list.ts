import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PATHS } from '../bundle/layout.ts';
import type { CaseRecord, SuiteEvent } from '../bundle/suite.ts';
import type { CaseState } from '../bundle/suite-report.ts';
import { type Verdict, verdictSchema } from '../bundle/verdict.ts';
import { tryParseJson } from '../core/json.ts';
import type { Signature } from '../signature/failure.ts';
import { History } from './history.ts';
import type { SuiteOptions } from './options.ts';
import { headlineOf } from './signatures.ts';
import { type BrokenCase, type Case, Suite } from './store.ts';

export interface Listed {
  id: string;
  path: string;
  kind: CaseRecord['kind'] | null;
  title: string | null;
  added: string | null;
  expect: CaseRecord['expect'] | null;
  /** Where its code lives in the project. */
  source: string | null;
  /** Null for a case that only checks stored files. */
  state: CaseState | null;
  failure: string | null;
  /** Why its record cannot be read. */
  problem: string | null;
}

export interface Shown extends Listed {
  signature: Signature | null;
  /** The saved one, which anyone can edit. */
  verdict: Verdict | null;
  history: Pick<SuiteEvent, 'at' | 'bug' | 'on'>[];
}

export async function listCases(patterns: string[], options: SuiteOptions): Promise<Listed[]> {
  const suite = await Suite.open(options.suite);
  const history = await History.read(suite.root, options.history);
  return (await suite.cases(patterns)).map((each) => describeCase(each, history));
}

export async function showCase(id: string, options: SuiteOptions): Promise<Shown> {
  const suite = await Suite.open(options.suite);
  const [found, history] = [await suite.get(id), await History.read(suite.root, options.history)];
  return {
    ...describeCase(found, history),
    signature: found.record.signature ?? null,
    verdict: (await savedVerdict(found)) ?? null,
    history: history.eventsOf(found.record.key).map(({ at, bug, on }) => ({ at, bug, on })),
  };
}

export function describeCase(each: Case | BrokenCase, history: History): Listed {
  const { id, folder, record } = each;
  const { kind = null, title = null, added = null, signature } = record ?? {};
  const bundle = record?.kind === 'bundle' ? record : undefined;
  return {
    id,
    path: folder,
    kind,
    title,
    added,
    expect: bundle?.expect ?? null,
    source: bundle?.source ?? null,
    state: bundle ? history.stateOf(bundle) : null,
    failure: signature ? headlineOf(signature) : null,
    problem: each.record ? null : each.problem,
  };
}

export async function savedVerdict({ folder }: Case): Promise<Verdict | undefined> {
  return tryParseJson(await readFile(join(folder, PATHS.verification), 'utf8').catch(() => undefined), verdictSchema);
}
