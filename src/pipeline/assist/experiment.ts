import type { Fixture } from '../../bundle/fixture.ts';
import type { Tree } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import { stem } from '../../core/text.ts';
import { compareFailure, describeDifferences } from '../../signature/compare.ts';
import { HANG } from '../../signature/trace.ts';
import { Lab, type Trial } from '../reproduce/lab.ts';
import { causesAgree, fittingSignature, type Match, tryToMatch } from '../reproduce/match.ts';

declare const planFor: any; // TEMP

import { scriptRoutes } from '../ticket/draft/routes.ts';
import { Refused } from '../ticket/gate/refusal.ts';
import type { Desk } from './desk.ts';
import { addOwnFiles } from './own-files.ts';
import { type Proposal, readProposal, sentPaths } from './proposal.ts';
import { accountOf } from './run-account.ts';
import { readScript } from './script.ts';
import { readDraftText, SentBack } from './stage.ts';
import { DRAFT } from './workspace.ts';

/** An author's draft whose run failed as the customer's did. */
export interface Matched extends Proposal {
  lab: Lab;
  fixture: Omit<Fixture, 'format_version'>;
  /** The author's files, from `app/`. */
  own: string[];
  match: Match;
  account: string;
}

/** Runs an author's draft, and hands it to `go` if it gives the customer's failure honestly. Every run is recorded. */
export async function experiment<T>(desk: Desk, written: Tree, go: (matched: Matched) => Promise<T>): Promise<T> {
  const draft = await desk.draft();
  const lab = new Lab(draft, await desk.runner(), desk.options);
  lab.experiments.push(...desk.state.runs);
  try {
    const proposal = await readProposal(written, draft);
    const { exchanges } = draft.evidence;
    const stated = scriptRoutes(exchanges, planFor(lab, exchanges)).routes;
    const fixture = readScript(await readDraftText(written, DRAFT.fixture), stated, desk.author);
    const own = await addOwnFiles(draft, written, proposal.scenario, desk.options);
    const { control, ...server } = fixture;
    const run = (): ReturnType<typeof tryToMatch> =>
      tryToMatch(lab, `with the scenario of ${desk.author}`, proposal.scenario, server);
    let { trial, match } = await run();
    // A route need not name its host.
    if (!match && trial.run.report && lab.hosts.learn(trial.run.report)) ({ trial, match } = await run());
    const account = accountOf(desk, `Run ${trial.id}`, trial.run);
    const problems = [
      match ? whyNotGenuine(lab, trial, own, proposal) : whyNoMatch(lab, trial),
      whyNotBuggy(trial, proposal),
    ];
    if (!match || problems.some(Boolean)) throw new SentBack(account, ...problems.flatMap((problem) => problem ?? []));
    return await go({ ...proposal, lab, fixture, own, match, account });
  } catch (error) {
    throw error instanceof Refused ? new ContentError(error.message) : error;
  } finally {
    // The next stage may have begun, with the runs in its analysis.
    if (desk.state.stage === 'reproduce') desk.state.runs = lab.experiments;
  }
}

function whyNoMatch({ draft }: Lab, { run, ranOut }: Trial): string {
  const { failure, report, exit } = run;
  if (report?.requests.at(-1)?.source === 'unscripted')
    return 'Its last request matches no route, so how it ended shows nothing.';
  if (ranOut) return 'It was still busy when its time ran out, which is no hang.';
  if (exit !== 1 || !failure || fittingSignature(draft, run))
    return `The code did not fail as the customer's did: it ${run.ending}.`;
  return `The failure is not the customer's. It differs in ${describeDifferences(compareFailure(draft.signature, failure))}.`;
}

/** A stack is only text. These go by where the error was made, and by what really executed. */
function whyNotGenuine({ draft }: Lab, { run }: Trial, own: string[], { scenario }: Proposal): string | undefined {
  const { failure, report } = run;
  if (!failure || !report) return undefined;
  if (!causesAgree(draft, failure)) return "The error's cause is not the one in the customer's log.";
  const sent = sentPaths(draft).filter((path) => draft.evidence.authoring.extensions.some((end) => path.endsWith(end)));
  const [module] = failure.frames.at(-1) ?? [];
  const isFromOwn = own.some((path) => DRAFT.app + stem(path) === module);
  const meetsFault = report.requests.some(({ fault }) => fault);
  if (isFromOwn && failure.exception_type !== HANG && (sent.length > 0 || !meetsFault))
    return `The error is raised in ${module}, which is your file, and not in the customer's code or a package.`;
  if (sent.length === 0 || (own.length === 0 && sent.includes(scenario.entry))) return undefined;
  if (!sent.some((path) => report.executed[path]?.length)) return "None of the customer's code was executed.";
  const idle = scenario.mustRun.find(
    ([file, name]) => file.startsWith(DRAFT.app) && !report.ran.some((each) => each[0] === file && each[1] === name),
  );
  return idle && `${idle[1]} in ${idle[0]} is in the customer's trace, and was never called.`;
}

/** What is said of the buggy code must hold before it is flipped. */
function whyNotBuggy({ run }: Trial, { scenario }: Proposal): string | undefined {
  const untrue = scenario.absent?.find((text) => !run.report?.still_printed?.includes(text));
  return untrue && `buggy: the code did not print ${JSON.stringify(untrue)}.`;
}
