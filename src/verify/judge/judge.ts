// The one place that decides whether a patch is right, once the scenario has been run with it.
import type { Expected } from '../../bundle/case.ts';
import type { Oracle } from '../../bundle/manifest.ts';
import type { AppliedPatch } from '../../bundle/patch.ts';
import type { VerdictVariation } from '../../bundle/verdict.ts';
import type { ScenarioRun } from '../../trials/scenario-runs.ts';
import type { Bundle } from '../inspect.ts';
import { doubt, type Finding, wrong } from './finding.ts';
import { guessOfSetting } from './guessed-setting.ts';
import { type Judgement, oracleBefore } from './judgement.ts';
import { dependsOnMadeUp, madeUpValues, USE_THE_TICKET } from './made-up.ts';
import { proposeExpectation } from './proposal.ts';
import { type Rival, rivalsOf } from './rivals.ts';
import type { VariationRuns } from './runs.ts';
import { judgeScenario, keepsWhatWorked } from './scenario.ts';
import { guessBehindFailure, isDeliberate, unsetVariables } from './still-failing.ts';
import { type Subject, subjectOf } from './subject.ts';
import type { Variation, Varied } from './variation.ts';
import { badCertificate, badSignature, foreignRedirect, noAnswer } from './vary-checks.ts';
import { faultElsewhere, otherValues } from './vary-data.ts';
import { emptyLists, numbersAsTexts } from './vary-edges.ts';
import { faultNeverClears, otherFaults } from './vary-faults.ts';
import { workGoesOn } from './vary-idle.ts';
import { otherRoutes } from './vary-inputs.ts';
import { repeatedWrite } from './vary-writes.ts';

/** Those of one round run side by side. A patch that fails the first is spared the second. */
const ROUNDS: Variation[][] = [
  [otherValues, faultNeverClears, faultElsewhere, otherFaults],
  [
    repeatedWrite,
    workGoesOn,
    emptyLists,
    numbersAsTexts,
    badCertificate,
    noAnswer,
    foreignRedirect,
    badSignature,
    otherRoutes,
    madeUpValues,
  ],
];

/** The variations that doubt only the result, which a stated one settles. Any other has to be accepted by name. */
const OF_RESULT = ['control', 'other_values'];

/** `post` are the patched runs: all passed, or none did. Undefined where they have said all that there is to say. */
export async function judgePatch(
  bundle: Bundle,
  patch: AppliedPatch,
  runs: VariationRuns,
  post: ScenarioRun[],
): Promise<Judgement | undefined> {
  try {
    const subject = await subjectOf(bundle, patch, runs);
    const judgement = await (post[0]?.exit === 0 ? judgePassing : judgeFailing)(subject, post);
    const fails = !judgement || judgement.objection?.result === 'FAILED_POST';
    if (!fails || !(await dependsOnMadeUp(subject))) return judgement;
    const failure = judgement?.objection?.reason ?? `With the patch, it ${subject.patched.run.ending}.`;
    const reason = `${failure} That may be only because the bundle's values are made up. ${USE_THE_TICKET}.`;
    const oracle = judgement?.oracle ?? oracleBefore(subject.failing.run, subject.reference !== undefined);
    return { oracle, variations: [], objection: { result: 'FAILED_UNPROVEN', reason } };
  } finally {
    await runs.settled();
  }
}

async function judgePassing(subject: Subject, post: ScenarioRun[]): Promise<Judgement> {
  const { failing, patched } = subject;
  const isStated = oracleBefore(failing.run, false) === 'asserted';
  // It has passed, so any error is the one that is stated.
  const { oracle, findings } =
    patched.ended === 'cleanly'
      ? await judgeScenario(subject)
      : { oracle: 'asserted' as const, findings: await keepsWhatWorked(subject) };
  // A stored harness may have judged only a part of the output.
  const missed = patched.run.exit === 0 || subject.bundle.manifest.flaky ? [] : [wrong(`it ${patched.run.ending}`)];
  return conclude(subject, post, isStated ? 'asserted' : oracle, [...missed, ...findings]);
}

async function judgeFailing(subject: Subject, post: ScenarioRun[]): Promise<Judgement | undefined> {
  const oracle = oracleBefore(subject.failing.run, subject.reference !== undefined);
  const unproven = (says: string): Judgement => ({
    oracle,
    variations: [],
    objection: { result: 'FAILED_UNPROVEN', reason: `With the patch, ${says}.` },
  });
  const variables = await unsetVariables(subject);
  if (variables.length > 0) {
    const says = `it ${subject.patched.run.ending}, perhaps for want of ${variables.join(', ')}`;
    return { ...unproven(says), unproven: { variables } };
  }
  if (oracle !== 'asserted' && isDeliberate(subject)) {
    const deliberate = doubt(
      `it ${subject.patched.run.ending}, which is an error of its own in place of the customer's`,
    );
    return conclude(subject, post, oracle, [deliberate, ...(await keepsWhatWorked(subject))]);
  }
  const ofSetting = await guessOfSetting(subject);
  if (ofSetting) return unproven(ofSetting);
  const guess = await guessBehindFailure(subject);
  if (!guess) return undefined;
  const { method, url } = guess.request;
  const answer = { list: guess.list, request: `${method === 'CONNECT' ? '*' : method} ${url}` };
  return { ...unproven(guess.says), unproven: { answer } };
}

async function conclude(subject: Subject, post: ScenarioRun[], oracle: Oracle, own: Finding[]): Promise<Judgement> {
  const failure = own.find(({ isSure }) => isSure);
  if (failure)
    return { oracle, variations: [], objection: { result: 'FAILED_POST', reason: `With the patch, ${failure.says}.` } };
  // A person's word settles what is in doubt, and never what a run has shown to be wrong.
  const isStated = oracle === 'asserted';
  const allowed = (subject.bundle.manifest.despite ?? []).map(withoutFractions);
  const isSettled = (name: string, detail: string): boolean =>
    OF_RESULT.includes(name) ? isStated : allowed.includes(withoutFractions(detail));
  const variations: VerdictVariation[] = [];
  for (const round of ROUNDS) {
    const varied = await Promise.all(round.flatMap((variation) => variation(subject)));
    variations.push(...varied.flatMap((each) => (each ? describe(each, isSettled) : [])));
    const failed = variations.find(({ status }) => status === 'failed');
    if (!failed) continue;
    const result = failed.name === 'control' ? 'FAILED_CONTROL' : 'FAILED_VARIATION';
    return { oracle, variations, objection: { result, reason: sentence(failed) } };
  }
  if (subject.patched.run.exit === 0) variations.push(...(await Promise.all(rivalsOf(subject))).map(describeRival));
  const open = variations.filter(({ status }) => status === 'unproven');
  const [ownDoubt] = isStated ? [] : own;
  const reason = ownDoubt ? `With the patch, ${ownDoubt.says}.` : open.map(sentence)[0];
  if (!reason) return { oracle, variations };
  const despite = open.filter(({ name }) => !OF_RESULT.includes(name)).map(({ detail }) => detail);
  const result = ownDoubt || despite.length < open.length ? await proposeResult(subject, post) : {};
  const expect = { ...result, ...(despite.length > 0 && { despite }) };
  return { oracle, variations, objection: { result: 'FAILED_UNPROVEN', reason }, unproven: { expect } };
}

async function proposeResult({ runs, server, failing }: Subject, post: ScenarioRun[]): Promise<Expected> {
  const again = post.length > 1 ? [] : [(await runs.run('patched', server, { isRepeat: true })).run];
  return proposeExpectation([...post.slice(0, 3), ...again], failing.run);
}

/** A measured time differs from run to run. */
function withoutFractions(text: string): string {
  return text.replace(/\d+\.\d+/g, '');
}

function describe(
  { name, when, does, findings }: Varied,
  isSettled: (name: string, detail: string) => boolean,
): VerdictVariation {
  const finding = findings.find(({ isSure }) => isSure) ?? findings[0];
  const detail = `when ${when}, ${finding?.says ?? does}`;
  if (!finding || finding.isSure) return { name, status: finding ? 'failed' : 'passed', detail };
  return { name, status: isSettled(name, detail) ? 'accepted' : 'unproven', detail };
}

function describeRival({ when, holds }: Rival): VerdictVariation {
  const detail = `when ${when}, which explains the log too, the fix ${holds ? 'holds' : 'does not hold'}`;
  return { name: 'rival_cause', status: holds ? 'passed' : 'not_covered', detail };
}

function sentence({ detail }: VerdictVariation): string {
  return `W${detail.slice(1)}.`;
}
