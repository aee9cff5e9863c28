// An untracked or binary file may be a dump or someone's notes, so it goes into a bundle only if the command opens it.
// A file with a live credential can never go in, so the capture goes on only if the command leaves it alone.
import { posix } from 'node:path';
import { changedPaths, filterTree, readBytes, type Tree } from '../../bundle/tree.ts';
import { editableText } from '../../core/lossless.ts';
import { type ExecutionOptions, notice, step } from '../../core/options.ts';
import { mayHoldRunnerSettings } from '../../core/test-files.ts';
import { plural, someOf } from '../../core/text.ts';
import { isCodeName, LARGEST_WHOLE } from '../../scrub/files.ts';
import type { Capture } from './capture.ts';
import type { Stage } from './compose.ts';
import type { Concealed } from './conceal.ts';
import { isManifest } from './fix.ts';
import type { Packages } from './packages/packages.ts';
import { holdsSecrets, isTestData, requireNoneLive } from './secrets.ts';
import { unopenedBy } from './unopened.ts';

const MOST_NAMED = 20;

export interface Selection {
  leftOut: Set<string>;
  /** For the evidence, which names no untracked or binary file that is left out. */
  notes: string[];
}

/** The files that have to earn their place. An empty one gives nothing away, and a fix's own are needed. */
export async function optionalFiles(
  { capture, fixed, live }: Concealed,
  packages: Packages | undefined,
): Promise<Set<string>> {
  const { files, untracked, included } = capture;
  const changed = new Set(fixed ? changedPaths(files, fixed) : []);
  const isNeeded = (path: string): boolean =>
    included?.has(path) || changed.has(path) || isManifest(path, packages) || mayHoldRunnerSettings(path);
  const optional = new Set<string>();
  for (const [path, { size }] of filterTree(files, (path) => !isNeeded(path))) {
    // With no git to say what belongs to the project, its code and its tests do.
    const belongs = untracked
      ? !untracked.has(path)
      : isCodeName(path) || isTestData(path) || path.endsWith('.gitignore');
    const isSecret = live.some((found) => found.path === path) || (await holdsSecrets(files, path));
    if (size > 0 && (!belongs || isSecret || (await isBinary(files, path)))) optional.add(path);
  }
  return optional;
}

/** Runs the command before the fix and after it, since fixed code gets further. */
export async function selectAmong(
  optional: Set<string>,
  { capture, fixed, live }: Concealed,
  stage: Stage,
  options: ExecutionOptions,
): Promise<Selection> {
  if (optional.size === 0) return { leftOut: optional, notes: [] };
  step(options, 'Finding out which files the command opens');
  const first = await unopenedBy(capture, stage, options);
  // Where no run can tell, a file that the command names is taken to be opened.
  const named = new Set([capture.command].flat().map((word) => posix.join(capture.folder ?? '', word)));
  let unopened = [...optional].filter((path) => first?.has(path) ?? !named.has(path));
  const second =
    first && fixed && unopened.length > 0 && (await unopenedBy({ ...capture, files: fixed }, stage, options));
  if (second) unopened = unopened.filter((path) => second.has(path));

  const leftOut = new Set(unopened);
  const isTracked = (path: string): boolean => capture.untracked?.has(path) === false;
  // A project's own file is never left out on a guess.
  requireNoneLive(live.filter(({ path }) => !leftOut.has(path) || (!first && isTracked(path))));
  const withheld = unopened.filter((path) => isTracked(path) && live.some((found) => found.path === path));
  const loose = unopened.filter((path) => !withheld.includes(path));
  const opened = [...optional].filter((path) => !leftOut.has(path));
  const why = first ? 'the command does not open' : 'no run could show that the command opens';
  if (opened.length > 0) notice(options, `Taken along, because the command opens them: ${someOf(opened, MOST_NAMED)}.`);
  if (loose.length > 0)
    notice(options, `Left out, because ${why} them: ${someOf(loose, MOST_NAMED)}.${howToAdd(capture)}`);
  const secrecy = `Left out, because they hold a credential that looks live and ${why} them: ${withheld.join(', ')}.`;
  if (withheld.length > 0) notice(options, secrecy);
  return {
    leftOut,
    notes: [
      ...(opened.length > 0 ? [`Untracked or binary, and opened by the command: ${opened.join(', ')}.`] : []),
      ...(loose.length > 0 ? [`Left out: ${plural(loose.length, 'untracked or binary file')} that ${why}.`] : []),
      ...(withheld.length > 0 ? [secrecy] : []),
    ],
  };
}

function howToAdd({ included }: Capture): string {
  return included ? ' If the failure or a later fix needs one, name it with --include.' : '';
}

async function isBinary(files: Tree, path: string): Promise<boolean> {
  return (files.get(path)?.size ?? 0) > LARGEST_WHOLE || !editableText(await readBytes(files, path));
}
