import type { Case } from '../../bundle/case.ts';
import { ContentError } from '../../core/errors.ts';
import { compareFailure, describeDifferences } from '../../signature/compare.ts';
import type { ScenarioRun } from '../../trials/scenario-runs.ts';
import { trialFix } from '../emit/fix.ts';
import { describeRule } from '../reproduce/describe.ts';
import { Lab, type Trial } from '../reproduce/lab.ts';
import { causesAgree, fittingSignature } from '../reproduce/match.ts';
import { NotReproduced, reproduce } from '../reproduce/reproduce.ts';
import type { Reproduced } from '../reproduce/reproduction.ts';
import { select } from '../reproduce/select/select.ts';
import type { Draft } from '../ticket/draft/draft.ts';
import { Refused } from '../ticket/gate/refusal.ts';
import type { Desk } from './desk.ts';
import { whyNotGenuine, whyUndecidable } from './genuine.ts';
import { admitOwnCode } from './own-code.ts';
import { accountOf } from './run-account.ts';
import { SentBack } from './stage.ts';
import { attributed, CASE_FILE, changedKeys, creditTo } from './written-case.ts';

/** An author's case with which the code failed as the customer's did. */
export interface AuthoredReproduction extends Reproduced {
  /** The failing run, as Markdown. */
  account: string;
  /** The same with no more of its ticket than a bundle carries. */
  selected(): Promise<Reproduced>;
}

/** Keeps each listed run whole, since its author will want to see it. */
class RecordingLab extends Lab {
  readonly trials: Trial[] = [];

  override async try(...args: Parameters<Lab['try']>): Promise<Trial> {
    const trial = await super.try(...args);
    if (trial.id) this.trials.push(trial);
    return trial;
  }
}

/** Compiles and judges an author's case as anyone's is. Throws `ContentError` unless it gives the failure honestly. */
export async function experiment(desk: Desk, written: Case): Promise<AuthoredReproduction> {
  const before = await desk.startingCase();
  const given = attributed(written, before, desk.author);
  const draft = await admitOwnCode(await desk.draft(given), given, before, desk.options);
  if (draft.evidence.lacksFailure)
    throw new ContentError(
      `${CASE_FILE}: expect.absent: no input holds an error, so start this list with what the code prints wrongly, just as the ticket or a log has it`,
    );
  // --search-timeout is builtin's. An author has limits of its own.
  const lab = new RecordingLab(draft, await desk.runner(), { ...desk.options, searchTimeoutMs: undefined });
  const listed = desk.listedRuns.map((run) => ({ ...run, setting: `before the case was changed, ${run.setting}` }));
  lab.experiments.push(...listed, ...desk.state.runs);
  const account = (trial: Trial): string => accountOf(desk, `Run ${trial.id}`, trial.run);
  try {
    // The routes of --fixture are in the case already.
    const vendor = { ...(await desk.vendor()), routes: [] };
    const found = await reproduce(lab, given, vendor, {}, { isWritten: true });
    const { failingRun, healthyRun, found: finding } = found.reproduction;
    const failing = lab.trials.find(({ id }) => id === failingRun) as Trial;
    const forged = await whyNotGenuine(desk, found, failing.run);
    if (forged) throw new SentBack(account(failing), forged);
    const isBlamed = finding?.origin === 'inferred' && !healthyRun && metFault(failing.run);
    const unaided = lab.trials.find(({ run }) => !metFault(run) && fittingSignature(draft, run));
    if (isBlamed && unaided)
      throw new SentBack(
        account(unaided),
        'The code fails in the same way without the fault. If the server is not at fault, move its answers to healthy.',
      );
    const undecidable = await whyUndecidable(desk, found);
    if (undecidable) throw new SentBack(account(failing), undecidable);
    const credit = (each: Reproduced): Reproduced => credited(each, changedKeys(given, before), desk.author);
    const { given_fix: fix } = desk.state;
    const onTrial = fix && trialFix(fix.name, fix.text, draft.evidence.authoring);
    const selected = async (): Promise<Reproduced> => credit(await select(found, onTrial));
    return { ...credit(found), account: account(failing), selected };
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    const last = lab.trials.at(-1);
    const isMiss = error instanceof NotReproduced && error.missing[0]?.kind !== 'unsupported_protocol';
    throw last && isMiss ? new SentBack(account(last), whyNoMatch(draft, last)) : new ContentError(error.message);
  } finally {
    desk.state.runs = lab.experiments.slice(listed.length);
  }
}

function metFault({ report }: ScenarioRun): boolean {
  return report?.requests.some(({ fault }) => fault) === true;
}

function whyNoMatch(draft: Draft, { run, ranOut }: Trial): string {
  const { failure, report, exit } = run;
  if (report?.requests.at(-1)?.source === 'unscripted')
    return 'Its last request matches no rule, so how it ended shows nothing.';
  if (ranOut) return 'It was still busy when its time ran out, which is no hang.';
  if (exit !== 1 || !failure) return `The code did not fail as the customer's did: it ${run.ending}.`;
  if (!fittingSignature(draft, run))
    return `The failure is not the customer's. It differs in ${describeDifferences(compareFailure(draft.signature, failure))}.`;
  if (!causesAgree(draft, failure)) return "The error's cause is not the one in the customer's log.";
  return "The error is like the customer's, but it does not come about where theirs did.";
}

function credited(reproduced: Reproduced, keys: string[], author: string): Reproduced {
  const { draft, reproduction } = reproduced;
  const { found, case: settled } = reproduction;
  if (keys.length > 0) draft.ledger.infer(`In case.yaml, ${author} wrote or changed: ${keys.join(', ')}.`);
  const isAuthors = settled.server?.some(
    (rule) => rule.why === creditTo(author) && found?.what.includes(describeRule(rule)),
  );
  if (!found || !isAuthors) return reproduced;
  return { ...reproduced, reproduction: { ...reproduction, found: { ...found, proposedBy: author } } };
}
