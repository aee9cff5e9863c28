import { mkdir } from 'node:fs/promises';
import { delimiter, join, posix, resolve } from 'node:path';
import { ContentError } from '../../../core/errors.ts';
import { type ExecutionOptions, step } from '../../../core/options.ts';
import { contains, remove } from '../../../core/paths.ts';
import { excerpt, lastLines } from '../../../core/text.ts';
import { copyForRun } from '../../../pipeline/capture/host/copy.ts';
import { runOnHost } from '../../../pipeline/capture/host/run.ts';
import { inCopy, variablesInCopy } from '../../../pipeline/capture/host/variables.ts';
import { APP_ROOT } from '../../../signature/command/failures.ts';
import { type HostCommand, hostTrials, type Question } from '../../../trials/host-trials.ts';
import { undecided } from '../../../trials/trial.ts';
import type { Line } from '../line.ts';
import { type BisectRequest, blameCandidate } from '../request.ts';
import { hostCommits } from './commits.ts';
import type { Layout, Site } from './site.ts';
import { hostVersions } from './versions.ts';

/** By git's convention, a script exits with this to say that it cannot tell. */
const CANNOT_TELL = 125;
const SETUP_MS = 30 * 60_000;
const SEARCH_PATHS = ['PATH', 'NODE_PATH'];

/** The command in a fresh copy of each commit, or of the working tree with each version of a package. */
export async function hostLine(
  request: BisectRequest,
  question: Question,
  scratch: string,
  options: ExecutionOptions,
): Promise<Line> {
  const { site, layOut, ...ends } = await (request.package === undefined ? hostCommits : hostVersions)(
    request,
    scratch,
    options,
  );
  const runTrial = hostTrials(question, options);
  // Always the same path, so that a failure which names it is the same failure.
  const folder = join(scratch, 'copy');
  const prepare = async (id: string): Promise<HostCommand> => {
    await remove(folder);
    await mkdir(folder);
    const command = await commandIn(folder, site, await layOut(id));
    for (const line of request.setup ?? []) await setUp(line, command, options);
    return command;
  };
  return {
    ...ends,
    // The trials share the copy and this machine's ports.
    jobs: options.jobs ?? 1,
    async stage({ id }, work) {
      const command = await prepare(id).catch(blameCandidate);
      return work(async (signal) => {
        const trial = await runTrial(command, signal);
        const isSkip = trial.exit === CANNOT_TELL && question.fails_when?.exit_code !== CANNOT_TELL;
        return isSkip ? { ...trial, ...undecided('NotStarted', `exited ${CANNOT_TELL}, to be skipped`) } : trial;
      });
    },
  };
}

async function commandIn(folder: string, site: Site, layout: Layout): Promise<HostCommand> {
  const { place, home, command, words, python } = site;
  const { project, base, absent, nodeModules, sitePackages } = layout;
  const { root } = place;
  const plan = { project, base, absent: new Set(absent), installed: nodeModules, words };
  const copy = await copyForRun({ ...place, project: home }, plan, folder);
  const cwd = resolve(copy, place.folder);
  const env: Record<string, string> = await variablesInCopy({ root, copy, files: project.files, python }, {});
  env.PWD = cwd;
  // Under `npm run`, these lead to the project's own packages.
  for (const name of SEARCH_PATHS) if (env[name]) env[name] = inCopy(env[name], root, copy);
  if (sitePackages) {
    const paths = env.PYTHONPATH?.split(delimiter) ?? [];
    // The project's own code stays first, even if a package brings a published copy of it.
    const own = paths.filter((path) => contains(copy, resolve(cwd, path)));
    env.PYTHONPATH = [...new Set([...own, sitePackages, ...paths])].join(delimiter);
  }
  // A package is the same one in the user's node_modules and in one of ours.
  const shared = (path: string): string => posix.join(APP_ROOT, posix.relative(`/${place.folder}`, `/${path}`));
  const aliases = {
    [copy]: shared(''),
    [root]: shared(''),
    [join(root, place.folder)]: APP_ROOT,
    ...(nodeModules && { [nodeModules]: shared(`${home}node_modules`) }),
  };
  return { command: command.map((word) => inCopy(word, root, copy)), cwd, env, aliases };
}

async function setUp(line: string, { cwd, env }: HostCommand, options: ExecutionOptions): Promise<void> {
  step(options, `Setting up: ${excerpt(line)}`);
  const timeoutMs = Math.max(SETUP_MS, options.timeoutMs ?? 0);
  const { exit, stdout, stderr } = await runOnHost(['sh', '-c', line], cwd, env, { ...options, timeoutMs });
  const said = excerpt(lastLines(stderr.trim() || stdout, 1));
  if (exit !== 0) throw new ContentError(`--setup exited ${exit}${said && `: ${said}`}`);
}
