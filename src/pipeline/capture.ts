import { existsSync } from 'node:fs';
import { mkdir, readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { kindOf } from '../bundle/kind.ts';
import { withLease } from '../bundle/lease.ts';
import { inputsIn } from '../bundle/overwrite.ts';
import { changedPaths } from '../bundle/tree.ts';
import { usageError } from '../core/errors.ts';
import { readGivenFile } from '../core/given-file.ts';
import { DEFAULT_RUN_LIMITS } from '../core/limits.ts';
import { notice, requireValid, step } from '../core/options.ts';
import { remove } from '../core/paths.ts';
import { withScratch } from '../core/scratch.ts';
import { plural } from '../core/text.ts';
import { markOpaque, secretsAround } from '../scrub/around.ts';
import type { CommandOutput, Expect, FailsWhen } from '../signature/command/criteria.ts';
import { failuresShown, isHang } from '../signature/command/judge.ts';
import { type BundleOptions, bundleCommand, settled } from './bundle-command.ts';
import { type Capture, commandLine, wordsOf } from './capture/capture.ts';
import { withTestsOf } from './capture/fix.ts';
import { copyForRun } from './capture/host/copy.ts';
import { readHistory } from './capture/host/history.ts';
import { findPlace } from './capture/host/place.ts';
import { readWorkingTree } from './capture/host/project.ts';
import { readRecording, tapVariables } from './capture/host/recording.ts';
import { namedVariables, requireStarted, stillRunning, watchOnHost } from './capture/host/run.ts';
import { inCopy, variablesInCopy } from './capture/host/variables.ts';
import { packagesFor } from './capture/language.ts';
import { pythonPackages } from './capture/packages/python.ts';
import { findEnvironment } from './capture/packages/python-environment.ts';
import { fromWindows } from './capture/relocate.ts';
import { requireReplaceable } from './emit/output.ts';
import { replacingRun } from './replace.ts';
import type { RunResult } from './run-options.ts';

const FLAKY_TRIES = 100;
/** Runs share the machine there, and start with no cache. */
const SLOWER_IN_BUNDLE = 10;

export interface CaptureOptions extends BundleOptions {
  /** Where the command runs. `out` and `patch` stay paths from the current folder. */
  cwd?: string;
  /** Paths and globs, from `cwd`. */
  include?: string[];
  exclude?: string[];
  /** Each `NAME` or `NAME=VALUE`. */
  env?: string[];
  failsWhen?: FailsWhen;
  expect?: Expect;
  /** Turn the command's HTTP traffic into the fixture. */
  record?: boolean;
  /** It fails in only some runs. */
  flaky?: boolean;
  patch?: string;
  /** A commit, or `BUGGY..FIXED`. */
  fixFrom?: string;
  setup?: string[];
}

/** Runs a command in a copy of the current project, on this machine, and turns its failure into a verified bundle. */
export async function captureCommand(command: string[], options: CaptureOptions): Promise<RunResult> {
  requireValid(options);
  if (!command[0])
    throw usageError('No command was given.', 'Put it after `--`, as in `faultcase capture -o bundle -- npm test`.');
  if (options.patch !== undefined && options.fixFrom !== undefined)
    throw usageError('--patch and --fix-from each give the fix.', 'Give one of them.');
  const make = (fresh: CaptureOptions): Promise<RunResult> =>
    withScratch(async (scratch) => bundleCommand(await observe(command, scratch, options), fresh));
  return withLease(options.out, options, async (leased) => {
    await requireReplaceable(options.out, inputsIn(options), options.force ?? false, kindOf);
    return replacingRun(leased, (fresh) => settled(() => make(fresh), fresh));
  });
}

async function observe(command: string[], scratch: string, options: CaptureOptions): Promise<Capture> {
  const { failsWhen, expect, setup, fixFrom, record, flaky, signal, cwd = process.cwd() } = options;
  const env = namedVariables(options.env);
  const patch = options.patch === undefined ? undefined : await readGivenFile('--patch', options.patch, options);
  const [snapshot, run, tap] = ['snapshot', 'run', 'tap'].map((name) => join(scratch, name)) as [
    string,
    string,
    string,
  ];
  for (const folder of [snapshot, run, tap]) await mkdir(folder);
  step(options, 'Reading the project');
  const place = await findPlace(cwd, { ...options, out: resolve(options.out) });
  const { root, folder } = place;
  const working = await readWorkingTree(place, snapshot, options);
  const history = fixFrom === undefined ? undefined : await readHistory(fixFrom, place, working, options);
  const { links, files: before } = history?.before ?? working;
  const forLinux = process.platform === 'win32' ? fromWindows(command, (path) => existsSync(join(cwd, path))) : command;
  const packages = packagesFor({ command: forLinux, files: before, folder }, options.baseImage);
  if (record && !packages) throw usageError('--record needs a Node or Python command.');
  const files = history ? await withTestsOf(before, history.after, packages) : before;
  const moved = changedPaths(before, files);
  if (moved.length > 0)
    step(
      options,
      `From the fix, into the scenario: ${moved.slice(0, 5).join(', ')}${moved.length > 5 ? ' and more' : ''}`,
    );

  const python = packages === pythonPackages ? await findEnvironment(wordsOf(command), cwd, signal) : undefined;
  const absent = new Set([...working.files.keys()].filter((path) => !files.has(path)));
  const installed = history?.base
    ? await packages?.installBefore?.(files, history.after, folder, join(scratch, 'installed'), options)
    : undefined;
  const copy = await copyForRun(
    place,
    { project: { files, links }, absent, base: history?.base, installed, words: wordsOf(command) },
    run,
  );
  const variables = await variablesInCopy({ root, copy, files, python }, env);
  if (record) Object.assign(variables, tapVariables(variables, tap));
  step(options, `Running ${commandLine(command.slice(0, 1))} on this machine, in a copy of the project`);
  const words = command.map((word) => inCopy(word, root, copy));
  const runOnce = (): Promise<CommandOutput> => watchOnHost(words, join(copy, folder), variables, options);
  const started = Date.now();
  let output = await runOnce();
  const minutes = output.isStopped ? 0 : Math.ceil((SLOWER_IN_BUNDLE * (Date.now() - started)) / 60_000);
  const hasFailed = (): boolean => failuresShown(output, { fails_when: failsWhen, expect }).length > 0;
  for (let tries = 1; flaky && tries < FLAKY_TRIES && !hasFailed(); tries++) {
    // Only the traffic of the run that fails is wanted.
    for (const name of await readdir(tap)) await remove(join(tap, name));
    output = await runOnce();
  }
  // Only a fix that ends it in every run tells a hang from a slow command.
  const mayHang = (history || patch) && !flaky;
  if (output.isStopped && (failsWhen || (isHang(output) && !mayHang))) throw stillRunning(options);
  if (!failsWhen) requireStarted(output);
  const exchanges = record ? await readRecording(tap) : undefined;
  if (exchanges?.length === 0)
    notice(options, 'The command made no HTTP/1 request to another program, so nothing was recorded.');
  else if (exchanges) step(options, `Recorded ${plural(exchanges.length, 'request')}`);

  const named = (options.env ?? []).flatMap((name) => process.env[name] ?? []).filter((value) => !value.includes('/'));
  const isIncluded = (path: string): boolean => place.includes.some(({ matches }) => matches(path));
  return {
    files,
    untracked: working.hasTracked ? working.untracked : undefined,
    included: new Set([...files.keys()].filter(isIncluded)),
    links,
    command: forLinux,
    folder,
    env,
    roots: [copy, root],
    output,
    failsWhen,
    expect,
    flaky,
    limits: minutes * 60_000 > DEFAULT_RUN_LIMITS.timeoutMs ? { timeout_seconds: minutes * 60 } : undefined,
    setup,
    python,
    installedAt: root,
    earlierTests: history && before,
    isPast: history?.base !== undefined,
    exchanges,
    secrets: [...(await secretsAround(cwd, root)), ...named.map(markOpaque)],
    runtimeVersion:
      python?.version ?? (packages?.authoring.ecosystem.language === 'node' ? process.versions.node : undefined),
    fix: history ? { name: fixFrom as string, files: history.after, tests: 'scenario' } : patch,
  };
}
