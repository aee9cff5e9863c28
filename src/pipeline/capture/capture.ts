import type { Manifest } from '../../bundle/manifest.ts';
import type { Tree } from '../../bundle/tree.ts';
import type { GivenFile } from '../../core/given-file.ts';
import { quoteForShell } from '../../core/shell.ts';
import type { CommandOutput, Expect, FailsWhen } from '../../signature/command/criteria.ts';
import type { Exchange } from '../ticket/har.ts';
import type { PythonEnvironment } from './packages/python-environment.ts';

/** A command that failed, with all that it needs to fail again. Nothing in it has to be scrubbed yet. */
export interface Capture {
  /** The project as it was when the command started, by paths from its root. Include its lock files. */
  files: Tree;
  /** Those of them that git does not track. Undefined where there is no git to say. */
  untracked?: Set<string>;
  /** Those that the user has asked for, where there is a way to ask. */
  included?: Set<string>;
  /** Its symbolic links, each with a relative target. */
  links?: Record<string, string>;
  /** A program and its arguments, or one line for the shell. */
  command: string[] | string;
  /** Where the command ran, from the root, with no slash at either end. */
  folder?: string;
  env?: Record<string, string>;
  /** The absolute paths by which the command, its variables and its output know the root. */
  roots?: string[];
  /** The user's own run. Where the two streams were not kept apart, all is `stdout`. */
  output: CommandOutput;
  failsWhen?: FailsWhen;
  expect?: Expect;
  /** Which of the failures in the output, from 1. */
  pick?: number;
  /** The tests that fail whatever the fix. */
  unrelatedTests?: string[];
  /** `files`, before the fix's own tests went into them. */
  earlierTests?: Tree;
  /** `files` are an earlier commit's, so the user's run had none of what is built from them. */
  isPast?: boolean;
  /** What the command needs beyond the defaults. */
  limits?: Manifest['limits'];
  /** It fails in only some runs. */
  flaky?: boolean;
  /** A diff against the project's paths, or the whole project after the fix. */
  fix?: GivenFile | FixedFiles;
  /** Shell lines to run in the bundle before the command, with no network. */
  setup?: string[];
  /** Of Node or Python. Without it, the project's own word counts, and then this machine's version. */
  runtimeVersion?: string;
  /** The real root, under which the user's run found its Node packages. Without it, they come from the lock. */
  installedAt?: string;
  /** Without it, Python packages come from the project's manifests and imports. */
  python?: PythonEnvironment;
  /** The HTTP traffic of the user's run. */
  exchanges?: Exchange[];
  /** Texts whose secrets must not go in. They are not stored. */
  secrets?: string[];
  title?: string;
  /** More files for `input/`, by name. */
  inputs?: Record<string, string>;
  /** What the caller had to assume, for `analysis/evidence.json`. */
  inferred?: string[];
}

export interface FixedFiles {
  /** What messages call the fix. */
  name: string;
  files: Tree;
  /**
   * Whose the changes to tests and runner settings are. In the `scenario` they are there before and after the patch,
   * and `output` is of a run that had them. In the `patch` they get it refused, and the verdict names the file.
   */
  tests: 'scenario' | 'patch';
}

/** The words of a command, near enough to tell which programs and files it names. */
export function wordsOf(command: Capture['command']): string[] {
  const isShell = typeof command === 'string' || /^(?:.*\/)?(?:ba|da|z)?sh$/.test(command[0] ?? '');
  return isShell
    ? ([command]
        .flat()
        .join(' ')
        .match(/[^\s'"`;&|()<>]+/g) ?? [])
    : command;
}

export function commandLine(command: Capture['command']): string {
  return typeof command === 'string' ? command : command.map(quoteForShell).join(' ');
}

/** A folder and those above it, innermost first, each as the start of a path: `a/b/`, `a/` and the root's, which is empty. */
export function foldersUp(folder = ''): string[] {
  const parts = folder.split('/').filter(Boolean);
  return [...parts.map((_, i) => `${parts.slice(0, parts.length - i).join('/')}/`), ''];
}

/** The first of these names in the folder, else in the nearest one above it that has any. */
export function nearestFile(files: Tree, folder: string | undefined, names: string[]): string | undefined {
  return foldersUp(folder)
    .flatMap((above) => names.map((name) => above + name))
    .find((path) => files.has(path));
}
