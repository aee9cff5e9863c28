import { existsSync } from 'node:fs';
import { lstat, readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { usageError } from '../../../core/errors.ts';
import { LIMITS } from '../../../core/limits.ts';
import { type ExecutionOptions, notice } from '../../../core/options.ts';
import { slashed } from '../../../core/paths.ts';
import { tracesIn } from '../../../signature/command/failures.ts';
import { isSkipped } from '../../ticket/files.ts';
import { headOfStandardInput, openText, STDIN } from '../../ticket/text-stream.ts';
import { stringOf } from './formats/format.ts';
import { matcherOf } from './pattern.ts';
import { formatOf, openingRecords } from './records.ts';

const MOST_WALKED = 20_000;
/** What agents and failpack keep beside a transcript. */
const COMPANION = /(?:^|[\\/])(?:tool-results|memory|artifacts)[\\/]|\.jsonl$|meta\.json$/;
const TICKET = /^(?:ticket|issue|report)\b|\.(?:eml|har)$/i;

interface Named {
  /** For messages. */
  name: string;
  path: string;
}

export interface SessionFiles {
  main: Named;
  sidechains: Named[];
  /** The folder that long outputs were moved to, or empty. */
  results: string;
}

/**
 * The sessions that files, folders, globs and standard input hold. Undefined where the inputs are a ticket's.
 * With `isSure` the user has said that they are not.
 */
export async function findSessions(
  inputs: string[],
  isSure: boolean,
  options: ExecutionOptions & { out?: string },
): Promise<SessionFiles[] | undefined> {
  const found: string[] = [];
  let isTicket = false;
  for (const input of inputs) {
    const stats = await stat(input).catch(() => undefined);
    if (input === STDIN || stats?.isFIFO()) {
      // A named pipe cannot be looked into and then handed on.
      if (isSure || (input === STDIN && formatOf(await headOfStandardInput(options.signal)))) found.push(input);
      else isTicket = true;
      continue;
    }
    const isGlob = !stats && /[*?]/.test(input);
    const paths = isGlob
      ? await expand(slashed(input))
      : stats?.isDirectory()
        ? await walk(input, options.out)
        : [input];
    if (isSure && !stats && (!isGlob || paths.length === 0))
      throw usageError(`${input} ${isGlob ? 'matches no file' : 'does not exist'}.`);
    for (const path of paths) {
      const head = await headOf(path);
      if (formatOf(head)) found.push(path);
      else if (/\.jsonl\.zst$/.test(path) && path === input)
        throw usageError(`${path} is packed with Zstandard.`, 'Pipe it in: zstd -dc FILE | faultcase run - -o OUT');
      else if (isSure && path === input) throw notOne(path);
      else isTicket ||= path === input || (!COMPANION.test(path) && showsTicket(path, head));
    }
  }
  if (isSure && found.length === 0) throw notOne(inputs.join(', '));
  if (found.length > 0 && (isSure || !isTicket)) return sessionsOf(found);
  if (found[0])
    notice(options, `${found[0]} is read as a part of the ticket. To run it as a transcript, name it alone.`);
  return undefined;
}

/** Subagents' files go with their session's, whether or not they were named. */
async function sessionsOf(paths: string[]): Promise<SessionFiles[]> {
  const named = (path: string): Named => ({ name: path === STDIN ? 'stdin' : path, path });
  const sessions = new Map<string, SessionFiles>();
  const beside = new Map<string, Map<string, string | undefined>>();
  for (const path of paths) {
    const isStream = path === STDIN || !(await stat(path)).isFile();
    const own = join(dirname(path), basename(path).replace(/(?:\.\w+)?(?:\.gz)?$/, ''));
    const id = isStream || isSidechain(path) ? undefined : await sessionIdOf(path);
    const folders = isStream || isSidechain(path) ? [] : [own, ...(id ? [join(dirname(path), basename(id))] : [])];
    // Cursor keeps a session's file inside its folder.
    if (folders.length > 0 && basename(dirname(resolve(path))) === basename(own)) folders.push(dirname(path));
    const sidechains = new Set<string>();
    let results = '';
    for (const folder of folders) {
      if (await isFolder(folder, 'subagents'))
        for (const each of await walk(join(folder, 'subagents'))) sidechains.add(each);
      if (await isFolder(folder, 'tool-results')) results = join(folder, 'tool-results');
    }
    if (id && !beside.has(dirname(path))) beside.set(dirname(path), await sidechainsIn(dirname(path)));
    for (const [each, parent] of beside.get(dirname(path)) ?? []) if (id && parent === id) sidechains.add(each);
    const readable: Named[] = [];
    for (const each of sidechains) if (formatOf(await headOf(each))) readable.push(named(each));
    sessions.set(resolve(path), { main: named(path), sidechains: readable, results });
  }
  for (const { sidechains } of [...sessions.values()])
    for (const { path } of sidechains) sessions.delete(resolve(path));
  return [...sessions.values()];
}

export function isSidechain(path: string): boolean {
  return /^agent-.*\.jsonl/.test(basename(path)) || path.split(sep).includes('subagents');
}

/** Empty for what cannot be read. Whoever reads it in earnest says why. */
export async function headOf(path: string): Promise<string> {
  if (!(await stat(path).catch(() => undefined))?.isFile()) return '';
  const stream = await openText({ name: path, path: resolve(path) }, LIMITS.logBytes).catch(() => undefined);
  stream?.close();
  return stream?.encoding ? stream.head : '';
}

/** The files under a folder, by name. No link is followed. */
export async function walk(start: string, out?: string, deepest = Infinity): Promise<string[]> {
  const files: string[] = [];
  const folders: [string, number][] = [[start, 1]];
  for (const [folder, depth] of folders) {
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
      const path = join(folder, entry.name);
      if (isSkipped(entry.name) || (out && resolve(path) === resolve(out))) continue;
      if (entry.isFile()) files.push(path);
      else if (entry.isDirectory() && depth < deepest) folders.push([path, depth + 1]);
    }
    if (files.length > MOST_WALKED) throw usageError(`${start} holds more than ${MOST_WALKED} files.`, 'Name fewer.');
  }
  return files.sort();
}

async function expand(glob: string): Promise<string[]> {
  const base = glob.replace(/[^/]*[*?].*/s, '');
  const rest = glob.slice(base.length);
  const matches = matcherOf(slashed(resolve(glob)));
  const paths = await walk(base || '.', undefined, rest.includes('**') ? Infinity : rest.split('/').length + 3);
  return paths.filter((path) => matches(slashed(resolve(path))));
}

function showsTicket(path: string, head: string): boolean {
  return (
    TICKET.test(basename(path)) ||
    (/error|exception|panic/i.test(head) && tracesIn({ stdout: head, stderr: '' }).length > 0)
  );
}

async function isFolder(parent: string, name: string): Promise<boolean> {
  const path = join(parent, name);
  return existsSync(path) && (await lstat(parent)).isDirectory() && (await lstat(path)).isDirectory();
}

async function sessionIdOf(path: string): Promise<string | undefined> {
  return stringOf(...openingRecords(await headOf(path)).map(({ sessionId }) => sessionId))?.replace(/^\.+/, '');
}

/** Some versions of Claude Code put them beside the session's file. Each comes with its session's id. */
async function sidechainsIn(folder: string): Promise<Map<string, string | undefined>> {
  const found = new Map<string, string | undefined>();
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => []))
    if (entry.isFile() && isSidechain(entry.name))
      found.set(join(folder, entry.name), await sessionIdOf(join(folder, entry.name)));
  return found;
}

function notOne(what: string): Error {
  return usageError(
    `${what} holds no transcript of Claude Code, Codex, Cursor or failpack.`,
    "Give the agent's own .jsonl file.",
  );
}
