// The one place that decides whether a patch is right, once the scenario has been run with it.
import type { Oracle } from '../../bundle/manifest.ts';
import type { AppliedPatch } from '../../bundle/patch.ts';
import type { VerdictVariation } from '../../bundle/verdict.ts';
import type { ScenarioRun } from '../../trials/scenario-runs.ts';
import type { Bundle } from '../inspect.ts';
import { doubt, type Finding, wrong } from './finding.ts';
import { type Judgement, oracleBefore } from './judgement.ts';
import { proposeExpectation } from './proposal.ts';
import { type Rival, rivalsOf } from './rivals.ts';
import type { VariationRuns } from './runs.ts';
import { judgeScenario, keepsWhatWorked } from './scenario.ts';
import { guessBehindFailure, isDeliberate, unsetVariables } from './still-failing.ts';
import { type Subject, subjectOf } from './subject.ts';
import type { Variation, Varied } from './variation.ts';
import { badCertificate, badSignature, foreignRedirect, noAnswer } from './vary-checks.ts';
import { faultElsewhere, otherValues } from './vary-data.ts';
import { faultNeverClears, otherFaults } from './vary-faults.ts';

/** Those of one round run side by side. Code that never gives up could spend its whole time limit on the second. */
const ROUNDS: Variation[][] = [
  [otherValues, faultNeverClears, faultElsewhere, otherFaults],
  [badCertificate, noAnswer, foreignRedirect, badSignature],
];

/** `post` are the patched runs: all passed, or none did. Undefined where they have said all that there is to say. */
export async function judgePatch(
  bundle: Bundle,
  patch: AppliedPatch,
  runs: VariationRuns,
  post: ScenarioRun[],
): Promise<Judgement | undefined> {
  try {
    const subject = await subjectOf(bundle, patch, runs);
    return await (post[0]?.exit === 0 ? judgePassing : judgeFailing)(subject, post);
  } finally {
    await runs.settled();
  }
}

async function judgePassing(subject: Subject, post: ScenarioRun[]): Promise<Judgement> {
  const { failing, patched } = subject;
  const isStated = oracleBefore(failing.run, false) === 'asserted';
  const { oracle, findings } = await judgeStated(subject);
  // A stored harness may have judged only a part of the output.
  const missed = patched.run.exit === 0 || subject.bundle.manifest.flaky ? [] : [wrong(`it ${patched.run.ending}`)];
  return conclude(subject, post, isStated ? 'asserted' : oracle, [...missed, ...findings]);
}

/** Where a person has said that fixed code ends otherwise than a healthy run, that run is no measure. */
async function judgeStated(subject: Subject): Promise<{ oracle: Oracle; findings: Finding[] }> {
  const { patched, reference } = subject;
  if (patched.ended === 'cleanly' && !(subject.cause === 'curable' && reference?.run.report?.unmet_expect?.length))
    return judgeScenario(subject);
  return { oracle: 'asserted', findings: await keepsWhatWorked(subject) };
}

async function judgeFailing(subject: Subject, post: ScenarioRun[]): Promise<Judgement | undefined> {
  const oracle = oracleBefore(subject.failing.run, subject.reference !== undefined);
  const variables = await unsetVariables(subject);
  if (variables.length > 0) {
    const reason = `With the patch, it ${subject.patched.run.ending}, perhaps for want of ${variables.join(', ')}.`;
    return { oracle, variations: [], objection: { result: 'FAILED_UNPROVEN', reason }, unproven: { variables } };
  }
  if (oracle !== 'asserted' && isDeliberate(subject)) {
    const deliberate = doubt(
      `it ${subject.patched.run.ending}, which is an error of its own in place of the customer's`,
    );
    return conclude(subject, post, oracle, [deliberate, ...(await keepsWhatWorked(subject))]);
  }
  const guess = await guessBehindFailure(subject);
  if (!guess) return undefined;
  const { method, url } = guess.request;
  return {
    oracle,
    variations: [],
    objection: { result: 'FAILED_UNPROVEN', reason: `With the patch, ${guess.says}.` },
    unproven: { answer: { list: guess.list, request: `${method === 'CONNECT' ? '*' : method} ${url}` } },
  };
}

async function conclude(subject: Subject, post: ScenarioRun[], oracle: Oracle, own: Finding[]): Promise<Judgement> {
  const failure = own.find(({ isSure }) => isSure);
  if (failure)
    return { oracle, variations: [], objection: { result: 'FAILED_POST', reason: `With the patch, ${failure.says}.` } };
  // A person's word settles what is in doubt, and never what a run has shown to be wrong.
  const isStated = oracle === 'asserted';
  const variations: VerdictVariation[] = [];
  for (const round of ROUNDS) {
    const varied = await Promise.all(round.flatMap((variation) => variation(subject)));
    variations.push(...varied.flatMap((each) => (each ? describe(each, isStated) : [])));
    const failed = variations.find(({ status }) => status === 'failed');
    if (!failed) continue;
    const result = failed.name === 'control' ? 'FAILED_CONTROL' : 'FAILED_VARIATION';
    return { oracle, variations, objection: { result, reason: sentence(failed) } };
  }
  if (subject.patched.run.exit === 0) variations.push(...(await Promise.all(rivalsOf(subject))).map(describeRival));
  const [unproven] = variations.filter(({ status }) => status === 'unproven').map(sentence);
  const reason = !isStated && own[0] ? `With the patch, ${own[0].says}.` : unproven;
  if (!reason) return { oracle, variations };
  const again = post.length > 1 ? [] : [(await subject.runs.run('patched', subject.server, { isRepeat: true })).run];
  const expect = proposeExpectation([...post.slice(0, 3), ...again], subject.failing.run);
  return { oracle, variations, objection: { result: 'FAILED_UNPROVEN', reason }, unproven: { expect } };
}

function describe({ name, when, does, findings }: Varied, isStated: boolean): VerdictVariation {
  const finding = findings.find(({ isSure }) => isSure) ?? findings[0];
  const unsure = isStated ? 'accepted' : 'unproven';
  const status = finding ? (finding.isSure ? 'failed' : unsure) : 'passed';
  return { name, status, detail: `when ${when}, ${finding?.says ?? does}` };
}

function describeRival({ when, holds }: Rival): VerdictVariation {
  const detail = `when ${when}, which explains the log too, the fix ${holds ? 'holds' : 'does not hold'}`;
  return { name: 'rival_cause', status: holds ? 'passed' : 'not_covered', detail };
}

function sentence({ detail }: VerdictVariation): string {
  return `W${detail.slice(1)}.`;
}
