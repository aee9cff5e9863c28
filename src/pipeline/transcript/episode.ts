import { basename } from 'node:path';
import { isInfrastructure } from '../../core/errors.ts';
import { notice, step } from '../../core/options.ts';
import { withScratch } from '../../core/scratch.ts';
import { secretsAround } from '../../scrub/around.ts';
import { textOf } from '../../signature/command/failures.ts';
import { signaturesOf } from '../../signature/command/judge.ts';
import type { Capture } from '../capture/capture.ts';
import { packagesFor } from '../capture/language.ts';
import type { RunOptions, RunResult } from '../run-options.ts';
import { Refused } from '../ticket/gate/refusal.ts';
import { type Job, resultOf, withFix } from './fix.ts';
import type { Episode, ListedFailure } from './read/failures.ts';
import type { CallMoment, Stored } from './read/session.ts';
import type { Rerun } from './read/shell/rerun.ts';
import { CUT } from './read/shell/views.ts';
import { type Lack, lacksOf } from './rebuild/needs.ts';
import { bearsOut, observe } from './rebuild/observe.ts';
import { portable } from './rebuild/portable.ts';
import { rebuildProject } from './rebuild/project.ts';
import { touchedByPrograms } from './rebuild/scripts.ts';
import { lacking, noProject } from './refusals.ts';

const WHOLE_OUTPUT =
  'The transcript has a part of the output. The whole is from our own run, which printed that part too.';

/** Undefined for a command with no recorded result that does not fail. */
export function bundleEpisode(
  episode: Episode,
  failure: ListedFailure,
  job: Job,
  options: RunOptions,
): Promise<RunResult | undefined> {
  const { session, at } = episode;
  const call = session.spool.get<Stored & { rerun: Rerun }>((session.moments[at] as CallMoment).place);
  const { rerun } = call;
  const conceal = (text: string): string => job.scrubber.conceal(text);
  return withScratch(async (scratch) => {
    step(options, `Rebuilding the files of failure ${failure.pick}, at line ${failure.line}`);
    const project = await rebuildProject(episode, rerun, job.repo, scratch, options);
    const { root, folder = '', files, repo } = project;
    const { command, python, note } = portable(rerun.command, call.output, project);
    const isTests = failure.kind === 'test' || (session.moments[at] as CallMoment).isTests;
    const scene = {
      ...project,
      folder,
      command,
      output: call.output,
      isTests,
      packages: session.packages,
    };
    const refusal = (lacks: Lack[]): Refused =>
      new Refused(...lacking(lacks, project).map((each) => ({ ...each, why: conceal(each.why) })));
    if (project.folder === undefined) throw new Refused(noProject(failure, repo !== undefined));
    // What a repository lacks may be built, ignored or installed, so only a run can tell.
    const lacks = repo && project.lost.size === 0 ? undefined : await lacksOf(scene);
    const sure = lacks?.filter(({ isSure, path }) => isSure && (!repo || project.lost.has(path))) ?? [];
    if (sure.length > 0) throw refusal(sure);
    if (files.size === 0) throw new Refused(noProject(failure, repo !== undefined));

    const assumed = [
      ...(note ? [note] : []),
      ...project.notes,
      ...[...project.lost]
        .filter(([path]) => !project.unborn.has(path))
        .slice(0, 20)
        .map(([path, why]) => `${path} is left out: it ${why}.`),
    ];
    if (failure.kind === 'unrecorded')
      assumed.push('The transcript does not hold the result, so the failure is that of our own run.');
    job.report.assumed = assumed.map(conceal);
    for (const each of job.report.assumed) notice(options, each);
    const capture: Capture = {
      files,
      untracked: repo?.tracked && new Set([...files.keys()].filter((path) => !repo.tracked?.has(path))),
      links: repo?.links,
      command,
      folder,
      roots: spellingsOf(root),
      output: { stdout: call.output, stderr: '', exit: rerun.isMasked ? undefined : call.exit },
      secrets: [...session.secrets, ...(repo ? await secretsAround(repo.folder) : [])],
      inputs: { 'transcript.txt': excerptOf(episode, call) },
      inferred: assumed,
    };
    const language = packagesFor(capture, options.baseImage)?.authoring.ecosystem.language ?? '';
    const version = (language === 'python' && python) || session.versions[language];
    const result = await onRuntime(version, capture, options, async (staged) => {
      const isPart = rerun.isFiltered || CUT.test(call.output);
      const output = isPart || failure.kind === 'unrecorded' ? await observe(staged, options) : undefined;
      const fails = output !== undefined && signaturesOf(output, {}).length > 0;
      if (failure.kind !== 'unrecorded') {
        const inferred = [...(staged.inferred ?? []), WHOLE_OUTPUT];
        return withFix(
          fails && bearsOut(output, call.output) ? { ...staged, output, inferred } : staged,
          project,
          episode,
          job,
          options,
        );
      }
      if (!fails) return undefined;
      // With nothing to compare it with, a failure for want of a file would pass for the agent's.
      const missed = (lacks ?? (await lacksOf(scene))).filter(({ path }) => textOf(output).includes(basename(path)));
      if (missed.length > 0) throw refusal(missed);
      return withFix({ ...staged, output }, project, episode, job, options);
    });
    if (resultOf(result) !== 'FAILED_PRE') return result;
    const suspects = note ? await lacksOf({ ...scene, command: rerun.command }) : (lacks ?? (await lacksOf(scene)));
    for (const [path, why] of await touchedByPrograms(session, 0, at, files)) {
      project.lost.set(path, why);
      suspects.push({ path, need: 'with its earlier text the command does not fail as it did', isSure: false });
    }
    if (suspects.length === 0) return result;
    throw refusal(suspects);
  });
}

type Attempt = (capture: Capture) => Promise<RunResult | undefined>;

/** On the agent's own version of Node or Python, where that can be had. */
async function onRuntime(
  version: string | undefined,
  capture: Capture,
  options: RunOptions,
  attempt: Attempt,
): Promise<RunResult | undefined> {
  if (!version || options.baseImage) return attempt(capture);
  try {
    const result = await attempt({ ...capture, runtimeVersion: version });
    if (resultOf(result) !== 'INFRA_ERROR') return result;
  } catch (error) {
    if (!isInfrastructure(error)) throw error;
  }
  const note = `The agent's runtime was ${version}, which could not be run here, so this project's or this machine's is used.`;
  notice(options, note);
  return attempt({ ...capture, inferred: [...(capture.inferred ?? []), note] });
}

/** As outputs on a Mac and on Windows have it, too. */
function spellingsOf(root: string): string[] {
  return /^\/[A-Z]:/.test(root)
    ? [root, root.slice(1), root.slice(1).replaceAll('/', '\\')]
    : [root, `/private${root}`];
}

/** For `input/`: the command and the steps of the fix. No prompt goes into a bundle, nor anything that the agent said. */
function excerptOf({ session, at, until = at }: Episode, { command }: Stored): string {
  const rows = session.moments
    .slice(at, until + 1)
    .slice(0, 1000)
    .map((moment) => {
      const what =
        moment.is === 'call'
          ? `command: ${moment.outcome === 'unknown' ? moment.status : moment.outcome}`
          : `${moment.is}: ${basename(moment.path)}`;
      return `${basename(moment.file)}:${moment.line}  ${what}\n`;
    });
  return `From a ${session.format} transcript, the command that failed and what followed it.\n\n${command}\n\n${rows.join('')}`;
}
