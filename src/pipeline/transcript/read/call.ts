import { posix } from 'node:path';

/** Stands for the agent's folder in a transcript that does not record it. */
export const UNKNOWN_FOLDER = '/<project>';

/** One use of a tool, with its result, in no format's words. */
export interface Call {
  /** Of the result, where there is one. */
  line: number;
  /** Of a command that went on in the background: the line at which it was started. */
  startLine?: number;
  tool: string;
  cwd: string;
  command?: string;
  /** The file that a tool other than the shell was given. */
  path?: string;
  /** `unknown` ran, with no word on how it ended. `unrecorded` is of a format that keeps no results. */
  status: 'ok' | 'failed' | 'unknown' | 'unrecorded' | NotRun;
  exit?: number;
  output: string;
  /** The name of the file to which a long output was moved. */
  savedAs?: string;
  /** What it did to files, or showed of them. Those of a command are read from its text. */
  effects?: Effect[];
}

export type NotRun = 'denied' | 'tool_error' | 'interrupted' | 'unanswered';

/** `path` is absolute. With `isPattern` it is a glob, and a folder stands for all that it holds. */
export type Effect = { path: string; isPattern?: boolean } & Change;

export type Change =
  /** A `loose` text may have lost blank lines at its ends. */
  | { is: 'seen'; text: string; loose?: boolean }
  /** `start` counts from 1. With `ends`, the file has nothing but blank lines after them. */
  | { is: 'lines'; start: number; lines: string[]; ends?: boolean }
  | { is: 'absent' }
  | { is: 'write'; text: string }
  | { is: 'remove' }
  | { is: 'copy'; from: string }
  | { is: 'opaque'; by: string; how: Opacity }
  | { is: 'stash' | 'unstash'; by: string }
  /** An `unconfirmed` edit may have been refused. */
  | (Edit & { unconfirmed?: boolean });

/** What a command that cannot be replayed did: surely changed the file, perhaps did, laid it out, or took it from git. */
export type Opacity = 'rewrites' | 'may' | 'formats' | 'restores';

export type Edit =
  /** `hunks` are the tool's own picture of the edit, which says where it was. */
  | { is: 'replace'; old: string; new: string; all?: boolean; hunks?: Hunk[] }
  | { is: 'append'; text: string }
  | { is: 'hunks'; hunks: Hunk[] }
  | { is: 'sed'; script: string; dialect: 'basic' | 'extended' | 'perl' }
  /** What npm does to a package.json. An undefined value removes the key. */
  | { is: 'manifest'; by: string; set: [keys: string[], value?: string][] };

export interface Hunk {
  /** Each starts with a space, `-` or `+`. */
  lines: string[];
  /** Lines to find first, in order. */
  anchors?: string[];
  /** Where a unified diff expects it, from 1. */
  start?: number;
  atEnd?: boolean;
}

/** One spelling for a place on the agent's machine, which may be a Mac or run Windows. */
export function absolute(cwd: string, path: string): string {
  const isWindows = /^[A-Za-z]:[\\/]/.test(path) || /^\/[A-Z]:/.test(cwd);
  const slashed = isWindows
    ? path.replaceAll('\\', '/').replace(/^[a-z]:/i, (drive) => `/${drive.toUpperCase()}`)
    : path;
  const home = /^\/(?:root|(?:home|(?:[A-Z]:\/)?Users)\/[^/]+)/.exec(cwd)?.[0] ?? '/~';
  return posix
    .resolve(
      '/',
      cwd,
      slashed.replace(/^~(?=\/|$)/, () => home),
    )
    .replace(/^\/private(?=\/(?:tmp|var)(?:\/|$))/, '');
}

export function isInside(folder: string, path: string): boolean {
  return folder === '/' || `${path}/`.startsWith(`${folder}/`);
}

/** It ran to its end, and the transcript has what it printed. */
export function hasEnded(status: Call['status']): status is 'ok' | 'failed' | 'unknown' {
  return status === 'ok' || status === 'failed' || status === 'unknown';
}
