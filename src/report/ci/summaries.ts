import type { SuiteReport } from '../../bundle/suite-report.ts';
import type { Verdict } from '../../bundle/verdict.ts';
import type { FaultcaseError } from '../../core/errors.ts';
import { plural } from '../../core/text.ts';
import type { Proof } from '../../investigate/prove/prove.ts';
import { exitCodeOfSuite } from '../../suite/gate.ts';
import { exitCodeOf } from '../../verify/decide.ts';
import { discrepancyOf } from '../../verify/discrepancy.ts';
import { tagsOf } from '../suite-text.ts';
import { commandLine } from '../terminal.ts';
import { settlementOf } from '../unproven-text.ts';
import type { Check, Summary } from './summary.ts';

const MOST_NAMES = 20;

export function summariseVerdict(verdict: Verdict, where: Pick<Check, 'file' | 'next'>): Summary {
  const { bundle: name, result, reason, error, pre, post } = verdict;
  const exit = exitCodeOf(verdict);
  const check: Check = {
    name,
    status: (['passed', 'failed', 'error'] as const)[exit],
    rule: result,
    reason,
    ...(exit === 1 && discrepancyOf(verdict)),
    file: where.file,
    next: error ? error.hint : exit === 1 ? where.next : undefined,
    ...notesOf(verdict),
    seconds: [...pre, ...post].reduce((sum, run) => sum + run.duration_ms, 0) / 1000,
  };
  return { command: 'verify', result, exit, reason, checks: [check] };
}

export function summariseSuite(report: SuiteReport, fileOf: (id: string) => string | undefined): Summary {
  const { result, reason, on, cases, error } = report;
  const checks = cases.map((each): Check => {
    const { id, status, verdict, state, trips } = each;
    return {
      ...each,
      name: id,
      status: status === 'missing' ? 'skipped' : status,
      rule: status === 'error' ? 'NOT_DECIDED' : state === 'reopened' && each.bug ? 'REOPENED' : 'CASE_FAILED',
      next: each.next ?? each.error?.hint,
      tags: tagsOf(each),
      ...(verdict && notesOf(verdict)),
      isTolerated: status === 'failed' && !trips,
      seconds: each.duration_ms / 1000,
      file: fileOf(id),
    };
  });
  // An empty suite must not look like a green one.
  if (error && !checks.some(({ status }) => status === 'error')) checks.push(undecided('the suite', error));
  return {
    command: 'suite check',
    result,
    exit: exitCodeOfSuite(report),
    reason: on ? `${reason} On ${on}.` : reason,
    checks,
    bugs: report.bugs,
  };
}

export function summariseProof(proof: Proof, file: string | undefined): Summary {
  const { proven, reason, hint, command, kind, min, exit_code: exit, passed, failed, skipped, failures, red } = proof;
  const ending = exit === null ? 'It was stopped' : `It exited ${exit}`;
  const counts = proof.tool ? `${passed} passed, ${failed} failed and ${skipped} skipped` : 'nothing to count';
  const names = failures.length > 0 ? ` Failed: ${failures.slice(0, MOST_NAMES).join('; ')}` : '';
  const result = proven ? 'PROVEN' : 'NOT_PROVEN';
  const check: Check = {
    name: commandLine(command),
    status: proven ? 'passed' : 'failed',
    rule: result,
    reason: [reason, hint].filter(Boolean).join(' '),
    ...(!proven && {
      expected: `It exits 0, with at least ${plural(min, kind === 'tests' ? 'test' : 'file')} done${red ? `, and fails at ${red.ref}` : ''}.`,
      observed: `${ending}, with ${counts}.${names}`,
      next: commandLine(command),
    }),
    file,
  };
  return { command: 'prove', result, exit: Number(!proven), reason, checks: [check] };
}

export function summariseError(command: string, error: FaultcaseError): Summary {
  return { command, result: 'UNDECIDED', exit: 2, reason: error.message, checks: [undecided(command, error)] };
}

function undecided(name: string, { kind, message, hint }: { kind: string; message: string; hint?: string }): Check {
  return { name, status: 'error', rule: 'NOT_DECIDED', reason: `${kind} error: ${message}`, next: hint };
}

function notesOf(verdict: Verdict): Pick<Check, 'flags' | 'varied' | 'settle'> {
  return {
    flags: verdict.guards.flatMap(({ name, status, detail }) => (status === 'flagged' ? `${name}: ${detail}` : [])),
    varied: verdict.variations.map(({ status, detail }) => `${status}: ${detail}`),
    settle: settlementOf(verdict)?.lines.trimEnd(),
  };
}
