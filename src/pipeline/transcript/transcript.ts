import { join } from 'node:path';
import { usageError } from '../../core/errors.ts';
import type { GivenFile } from '../../core/given-file.ts';
import { type ExecutionOptions, notice, step } from '../../core/options.ts';
import { withScratch } from '../../core/scratch.ts';
import { plural } from '../../core/text.ts';
import { Scrubber } from '../../scrub/scrubber.ts';
import { settled } from '../bundle-command.ts';
import type { RunOptions, RunResult, TranscriptReport } from '../run-options.ts';
import { Refused } from '../ticket/gate/refusal.ts';
import { bundleEpisode } from './episode.ts';
import type { Job } from './fix.ts';
import { type Episode, type ListedFailure, type Listing, likeliest, listFailures } from './read/failures.ts';
import { findSessions, type SessionFiles } from './read/find.ts';
import { readSession, type Session } from './read/session.ts';
import { Spool } from './read/spool.ts';
import { requireRepo } from './rebuild/repo.ts';
import { nothingToRun, passesHere } from './refusals.ts';

/** Of the commands whose results are not recorded, so many are run in search of one that fails. */
const MOST_TRIED = 5;

/** What went wrong in the transcripts. Nothing is run or written. */
export async function listTranscripts(inputs: string[], options: ExecutionOptions): Promise<TranscriptReport> {
  const files = (await findSessions(inputs, true, options)) as SessionFiles[];
  return withSessions(files, options, async ({ report }) => report);
}

/** Turns one failure of the sessions into a bundle, with the agent's fix, and verifies it. */
export async function runTranscripts(
  files: SessionFiles[],
  patch: GivenFile | undefined,
  options: RunOptions,
): Promise<RunResult> {
  if ((options.adapter ?? 'builtin') !== 'builtin')
    throw usageError("A transcript needs no adapter: its fix is the agent's own.", 'Leave out --adapter.');
  for (const hint of ['entry', 'args', 'openapi', 'fixture', 'with'] as const)
    if (options[hint]) notice(options, `--${hint} has no effect on a transcript.`);
  const repo = options.repo === undefined ? undefined : await requireRepo(options.repo);
  return withSessions(files, options, async ({ report, episodes, scrubber }) => {
    const job: Job = { repo, patch, report, scrubber };
    // The output was free, or may be replaced. From here on, one attempt replaces another.
    const replacing = { ...options, force: true };
    const result = await settled(async () => {
      const chosen = choose(report, options.pick);
      for (const failure of chosen) {
        report.picked = failure.pick;
        const made = await bundleEpisode(episodes[failure.pick - 1] as Episode, failure, job, replacing);
        if (made) return made;
      }
      throw new Refused(passesHere(chosen));
    }, replacing);
    return { ...result, transcript: report };
  });
}

function choose(listing: Listing, pick: number | undefined): ListedFailure[] {
  const { failures } = listing;
  const picked = pick === undefined ? undefined : failures[pick - 1];
  if (pick !== undefined && !picked)
    throw usageError(
      `--pick is ${pick}, and the transcript shows ${plural(failures.length, 'failure')}.`,
      'See them with --list.',
    );
  const chosen = likeliest(picked ? [picked] : failures).slice(0, MOST_TRIED);
  if (chosen.length === 0) throw new Refused(nothingToRun(picked ?? failures.at(-1) ?? listing.not_run.at(-1)));
  return chosen;
}

interface Read {
  report: TranscriptReport;
  episodes: Episode[];
  scrubber: Scrubber;
}

function withSessions<T>(
  files: SessionFiles[],
  options: ExecutionOptions,
  work: (read: Read) => Promise<T>,
): Promise<T> {
  return withScratch(async (scratch) => {
    const spool = new Spool(join(scratch, 'spool'));
    try {
      step(options, `Reading ${files.length === 1 ? files[0]?.main.name : plural(files.length, 'transcript')}`);
      const sessions: Session[] = [];
      for (const each of files) sessions.push(await readSession(each, spool, options));
      const scrubber = new Scrubber(options.scrub);
      const { listing, episodes } = listFailures(sessions, scrubber);
      const formats = [...new Set(sessions.map(({ format }) => format))];
      return await work({
        report: { formats, ...listing, picked: null, tests_changed: [], assumed: [] },
        episodes,
        scrubber,
      });
    } finally {
      spool.close();
    }
  });
}
