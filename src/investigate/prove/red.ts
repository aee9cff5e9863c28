import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { FaultcaseError, usageError } from '../../core/errors.ts';
import { findRepository, requireCommit } from '../../core/git.ts';
import { type ExecutionOptions, step } from '../../core/options.ts';
import { pathFrom } from '../../core/paths.ts';
import { withScratch } from '../../core/scratch.ts';
import { isTestFile } from '../../core/test-files.ts';
import { escapeRegex } from '../../core/text.ts';
import { type Change, type Plan, readChange } from './change.ts';
import { makeCopy } from './copy.ts';
import { type Demand, type Judgement, unproven } from './judge.ts';
import { type Failures, judgeControl, judgeRed, judgeRepeat, sortFailures } from './judge-red.ts';
import { type Observation, type Observing, observe } from './observe.ts';

export interface Reference {
  ref: string;
  commit: string;
  root: string;
  /** The folder in which the command runs, from the root. */
  prefix: string;
}

export interface RedResult extends Judgement {
  /** Today's tests with the old code, unless there was no need or no way to run them. */
  run?: Observation;
  failures?: Failures;
}

export async function findReference(cwd: string, ref: string): Promise<Reference> {
  const repository = await findRepository(cwd);
  if (!repository) throw usageError('--red needs a git repository, and this folder is in none.');
  return { ...repository, ref, commit: await requireCommit(cwd, '--red', ref) };
}

/** Runs today's tests with the old code. Where they do not pass `now`, it only sorts the failures. */
export async function proveRed(
  reference: Reference,
  request: Observing & Demand,
  now: { run: Observation; proven: boolean },
  options: ExecutionOptions,
): Promise<RedResult> {
  const { ref } = reference;
  const change = await readChange(reference.root, reference.commit);
  if (!change.codeChanged && now.proven) {
    return unproven(
      `${change.testsChanged ? 'Only tests differ' : 'Nothing differs'} from ${ref}, so there is no change to take away.`,
      'Name a commit from before the change.',
    );
  }
  const run = (plan: keyof Change & ('red' | 'old' | 'today'), what: string): Promise<Observation> => {
    step(options, `Running ${what} in a scratch copy`);
    const stderr = plan === 'red' && request.show?.stderr;
    const command = plan === 'old' ? withoutNewFiles(request.command, reference, change) : request.command;
    return observeCopy(reference, change[plan], {
      ...request,
      command,
      show: stderr ? { stdout: stderr, stderr } : undefined,
    });
  };
  const red = await run('red', `today's tests with the code of ${ref}`);
  const needsBaseline = change.testsChanged && (!now.proven || red.counts?.failed);
  const runs = {
    now: now.run,
    red,
    baseline: needsBaseline ? await run('old', `the tests and code of ${ref}`) : undefined,
  };
  const failures = sortFailures(runs);
  const judgement = judgeRed(ref, request, runs);
  const doubt =
    now.proven &&
    judgement.proven &&
    (judgeControl(request, await run('today', "today's tests and code"), failures, red) ??
      judgeRepeat(ref, await run('red', `today's tests with the code of ${ref} again`), failures));
  return { ...(doubt || judgement), run: red, failures };
}

/** A runner that is given a file that is not there runs none of the others. With no others, it would run them all. */
function withoutNewFiles(command: string[], { root, prefix }: Reference, { today, old }: Change): string[] {
  const pathOf = (word: string): string => pathFrom(root, resolve(root, prefix, word.replace(/::.*/s, '')));
  const oldTests = [...old.keys()].filter(isTestFile);
  const namesOldTests = (word: string): boolean => oldTests.some((path) => `${path}/`.startsWith(`${pathOf(word)}/`));
  if (!command.slice(1).some(namesOldTests)) return command;
  return command.filter((word, i) => i === 0 || !today.has(pathOf(word)) || old.has(pathOf(word)));
}

function observeCopy({ root, prefix }: Reference, plan: Plan, request: Observing): Promise<Observation> {
  return withScratch(async (scratch) => {
    const copy = join(scratch, basename(root));
    const cwd = resolve(copy, prefix);
    await makeCopy(root, plan, copy, request.signal);
    await mkdir(cwd, { recursive: true });
    const inRoot = new RegExp(`(?<![\\w./-])${escapeRegex(root)}(?![\\w.-])`, 'g');
    const moved = (text: string): string => text.replace(inRoot, () => copy);
    const env = environmentFor(request.env, plan, copy, moved);
    try {
      return await observe({
        ...request,
        command: request.command.map(moved),
        results: request.results.map(moved),
        cwd,
        env: { ...env, PWD: cwd },
      });
    } catch (error) {
      if (!(error instanceof FaultcaseError && error.kind === 'usage')) throw error;
      // The program is part of the change. A shell would say the same.
      return {
        exit: 127,
        counts: undefined,
        others: [],
        missing: [error.message.replace(/\.$/, '')],
        assertionFailed: false,
        tail: '',
      };
    }
  });
}

/** Nothing in it leads back to the user's code or to their git state. */
function environmentFor(
  given: NodeJS.ProcessEnv,
  plan: Plan,
  copy: string,
  moved: (text: string) => string,
): NodeJS.ProcessEnv {
  const env = Object.fromEntries(
    Object.entries(given).filter(([name]) => !/^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/.test(name)),
  );
  for (const name of ['NODE_PATH', 'INIT_CWD', 'CLAUDE_PROJECT_DIR', 'GITHUB_WORKSPACE'])
    env[name] &&= moved(env[name]);
  // These come before an editable install, which points at the user's tree.
  const packages = [...plan.keys()]
    .filter((path) => /^(?:pyproject\.toml|setup\.py|setup\.cfg)$/.test(basename(path)))
    .map((path) => join(copy, dirname(path)))
    .map((folder) =>
      existsSync(join(folder, 'src')) && !existsSync(join(folder, 'src/__init__.py')) ? join(folder, 'src') : folder,
    );
  const pythonPath = [moved(env.PYTHONPATH ?? ''), ...new Set(packages)].filter(Boolean).join(delimiter);
  return {
    ...env,
    ...(pythonPath && { PYTHONPATH: pythonPath }),
    PYTHONDONTWRITEBYTECODE: '1',
    // In a shared folder, Cargo would later take the old code's build for the user's.
    CARGO_TARGET_DIR: join(copy, 'target'),
    // These tools would install the copy into the user's dependencies.
    UV_NO_SYNC: '1',
    pnpm_config_verify_deps_before_run: 'false',
    GIT_CEILING_DIRECTORIES: dirname(copy),
  };
}
