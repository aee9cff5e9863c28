import { detached, excerpt } from '../../../core/text.ts';
import type { Scrubber } from '../../../scrub/scrubber.ts';
import { hasEnded } from './call.ts';
import { describe, type Kind } from './outcome.ts';
import type { CallMoment, Session, Stored } from './session.ts';

/** Of each of the two lists: the last so many. */
const MOST_LISTED = 1000;
const LONGEST = 300;
const OBSERVATIONS = ['call', 'seen', 'lines', 'absent'];

/** A call that went wrong, as `--json` shows it. Its texts are scrubbed. */
export interface Mishap {
  file: string;
  line: number;
  kind: Kind;
  tool: string;
  command: string | null;
  path: string | null;
  /** Null where none was recorded, or a pipe hid it. */
  exit: number | null;
  message: string;
}

export interface ListedFailure extends Mishap {
  pick: number;
  /** Where the same command next passed. */
  passed_at: { file: string; line: number } | null;
}

export interface Listing {
  failures: ListedFailure[];
  /** Calls that were denied, refused by their tool, interrupted or never answered. */
  not_run: Mishap[];
  /** How many earlier ones the two lists leave out. */
  omitted: number;
}

/** Where a failure is among its session's moments. */
export interface Episode {
  session: Session;
  at: number;
  /** The moment at which the agent's fix is whole, where there may be one. */
  until?: number;
  /** The transcript shows the command pass then. */
  isConfirmed: boolean;
}

/** The failures in the order in which they happened, each with its episode. */
export function listFailures(sessions: Session[], scrubber: Scrubber): { listing: Listing; episodes: Episode[] } {
  const [failed, stopped]: [Episode[], Episode[]] = [[], []];
  for (const session of sessions) {
    for (const text of session.secrets) scrubber.learn(text);
    for (const episode of episodesOf(session)) {
      const { outcome, status, place } = session.moments[episode.at] as CallMoment;
      // A denial that has an exit code counts as a failure in the dialect that gives it one.
      const hasRun = outcome === 'failed' || status === 'unrecorded' || session.spool.get<Stored>(place).exit;
      (hasRun ? failed : stopped).push(episode);
    }
  }
  const episodes = failed.slice(-MOST_LISTED);
  const failures = episodes.map((episode, i): ListedFailure => {
    const { file, line } = (episode.isConfirmed && episode.session.moments[episode.until ?? -1]) || {};
    return { pick: i + 1, ...mishapOf(episode, scrubber), passed_at: file && line ? { file, line } : null };
  });
  const notRun = stopped.slice(-MOST_LISTED).map((episode) => mishapOf(episode, scrubber));
  const omitted = failed.length + stopped.length - failures.length - notRun.length;
  return { listing: { failures, not_run: notRun, omitted }, episodes };
}

/** The failures of the project's code, likeliest first: one that was put right, then a test's, then the earliest. */
export function likeliest(failures: ListedFailure[]): ListedFailure[] {
  const rank = ({ kind, passed_at }: ListedFailure): number =>
    (passed_at ? 0 : kind === 'unrecorded' ? 4 : 2) + Number(kind !== 'test');
  return failures
    .filter(({ kind }) => ['test', 'program', 'unrecorded'].includes(kind))
    .sort((a, b) => rank(a) - rank(b));
}

/** From the end, so that each failure knows what came after it. */
function episodesOf(session: Session): Episode[] {
  const { moments } = session;
  const episodes: Episode[] = [];
  const [passes, lastRuns] = [new Map<string, number>(), new Map<string, number>()];
  let [nextChange, lastChange, testsPass] = [Infinity, -1, Infinity];
  for (let at = moments.length - 1; at >= 0; at--) {
    const moment = moments[at] as Session['moments'][number];
    if (!OBSERVATIONS.includes(moment.is)) [nextChange, lastChange] = [at, Math.max(lastChange, at)];
    if (moment.is !== 'call') continue;
    const { key = '', outcome, status, isTests } = moment;
    if (!lastRuns.has(key)) lastRuns.set(key, at);
    if (outcome === 'passed') {
      passes.set(key, at);
      if (isTests) testsPass = at;
    }
    if (outcome === 'passed' || (outcome === 'unknown' && hasEnded(status))) continue;
    const pass = passes.get(key);
    if (!key) episodes.push({ session, at, isConfirmed: false });
    else if (pass !== undefined) episodes.push({ session, at, until: pass, isConfirmed: true });
    else {
      // It never passed. Other tests may have, or the agent may have stopped after an edit.
      const lastRun = lastRuns.get(key) as number;
      const isLastBad = (moments[lastRun] as CallMoment).outcome === 'failed';
      const end =
        isTests && testsPass > Math.max(lastRun, nextChange) ? Math.min(testsPass, moments.length) : moments.length;
      const hasFix = nextChange < end && (!isLastBad || lastChange > lastRun);
      episodes.push({ session, at, until: hasFix ? end : undefined, isConfirmed: false });
    }
  }
  return episodes.reverse();
}

function mishapOf({ session, at }: Episode, scrubber: Scrubber): Mishap {
  const { file, line, place } = session.moments[at] as CallMoment;
  const call = session.spool.get<Stored>(place);
  const { kind, message } = describe(call, call.rerun);
  const shown = (text: string): string => detached(excerpt(scrubber.conceal(text.slice(0, 4000)), LONGEST));
  const command = call.command?.trim().includes('\n') ? (call.rerun?.command ?? call.command) : call.command;
  return {
    file,
    line,
    kind,
    tool: shown(call.tool),
    command: command === undefined ? null : shown(command),
    path: call.path ? shown(call.path) : null,
    exit: (!call.rerun?.isMasked && call.exit) || null,
    message: shown(message),
  };
}
