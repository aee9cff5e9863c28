import { mkdir, writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { fileAt, readBytes, type Tree, type TreeFile } from '../../../bundle/tree.ts';
import { editableText } from '../../../core/lossless.ts';
import type { ExecutionOptions } from '../../../core/options.ts';
import { isInside } from '../read/call.ts';
import type { Episode } from '../read/failures.ts';
import type { CallMoment } from '../read/session.ts';
import type { Rerun } from '../read/shell/rerun.ts';
import { isCrlf, isSame } from './edits.ts';
import { History } from './history.ts';
import { SOURCE } from './imports.ts';
import { Rebuilder, textIn } from './rebuild.ts';
import { isChange, type State } from './replay.ts';
import { type Repo, readRepo } from './repo.ts';
import { rootOf } from './root.ts';

/** A project as it was when a command failed, and as the agent left it. Paths are from `root`. */
export interface Rebuilt {
  /** On the agent's machine. */
  root: string;
  /** Where the command ran. Undefined where that is outside the project. */
  folder?: string;
  repo?: Repo;
  files: Tree;
  /** Each with a reason that goes on from its name. */
  lost: Map<string, string>;
  /** Those of them that are first heard of when they are written, after the failure, and so may have been new. */
  unborn: Set<string>;
  absent: Set<string>;
  fixed: Tree;
  /** The files whose part in the fix cannot be rebuilt. */
  lostInFix: Map<string, string>;
  /** What had to be assumed. */
  notes: string[];
}

export async function rebuildProject(
  { session, at, until = at }: Episode,
  rerun: Rerun,
  repoFolder: string | undefined,
  scratch: string,
  options: ExecutionOptions & { out: string },
): Promise<Rebuilt> {
  const [copies, made] = [join(scratch, 'repo'), join(scratch, 'made')];
  for (const folder of [copies, made]) await mkdir(folder);
  const { time } = session.moments[at] as CallMoment;
  const repo = repoFolder === undefined ? undefined : await readRepo(repoFolder, session, time, copies, options);
  const history = new History(session, rootOf(session, rerun.cwd, repoFolder));
  const { root } = history;
  const lastRun = (before: number): number =>
    session.moments.findLastIndex((each, i) => i < before && each.is === 'call' && each.key);
  const rebuilder = new Rebuilder(history, repo, (from, to) => lastRun(to) > from);
  const [files, fixed] = [new Map<string, TreeFile>(), new Map<string, TreeFile>()];
  const [lost, lostInFix, absent] = [new Map<string, string>(), new Map<string, string>(), new Set<string>()];
  const unborn = new Set<string>();
  const noted = new Map<string, Set<string>>();
  const note = (path: string, text: string): void => {
    noted.set(text, (noted.get(text) ?? new Set<string>()).add(path));
  };
  let count = 0;
  const fileFor = async (path: string, state: State): Promise<TreeFile | undefined> => {
    if (state.text !== undefined && state.note) note(path, state.note);
    if (typeof state.text !== 'string') return undefined;
    const copy = join(made, String(count++));
    const own = repo?.files.get(path);
    await writeFile(copy, own && repo ? savedLike(await readBytes(repo.files, path), state.text) : state.text, {
      mode: 0o600,
    });
    return fileAt(copy, own?.executable ?? state.text.startsWith('#!'));
  };

  for (const path of new Set([...history.paths(), ...(repo?.files.keys() ?? [])])) {
    options.signal?.throwIfAborted();
    // The harness makes the link, and its target is a file of its own.
    if (Object.keys(repo?.links ?? {}).some((link) => isInside(link, path))) continue;
    const full = posix.join(root, path);
    const entries = history.of(full, at, until);
    const own = repo?.files.get(path);
    // Of a file that no step singles out, the repository's copy is all that there is.
    if (
      own &&
      (entries.every(({ is, isPattern }) => isPattern && is === 'opaque') || (await textIn(own)) === undefined)
    ) {
      const [first] = entries.filter((entry) => entry.at < until && isChange(entry));
      if (first) note(path, `may have been changed at ${first.where}, and is as --repo has it`);
      for (const tree of [files, fixed]) tree.set(path, own);
      continue;
    }
    const before = await rebuilder.at(full, at);
    const file = await fileFor(path, before);
    if (file) files.set(path, file);
    else if (before.text === undefined) lost.set(path, before.why);
    else absent.add(path);
    const first = entries.find(({ isPattern }) => !isPattern);
    if (lost.has(path) && first && first.at > at && (first.is === 'write' || first.is === 'copy')) unborn.add(path);

    const between = entries.filter((entry) => entry.at > at && entry.at < until);
    const after = between.length > 0 ? await rebuilder.onwards(full, before, at, until) : before;
    const isNamed = between.some((entry) => isChange(entry) && (file !== undefined || !entry.isPattern));
    // A log that the passing run wrote is no part of the fix.
    if (after.text === undefined && isNamed && (file || SOURCE.test(path) || path.endsWith('package.json')))
      lostInFix.set(path, after.why);
    const next = after.text === undefined || isSame(before.text, after.text) ? file : await fileFor(path, after);
    if (next) fixed.set(path, next);
    if (next && unborn.has(path)) note(path, 'is taken to be new in the fix');
  }
  const notes = [...noted].map(
    ([text, [path, ...more]]) => `${path}${more.length > 0 ? `, like ${more.length} more,` : ''} ${text}.`,
  );
  if (repo?.movedFrom)
    notes.unshift(`Files that the transcript does not show are from ${repo.movedFrom}, where the session began.`);
  const cwd = history.placed(rerun.cwd);
  return {
    root,
    folder: isInside(root, cwd) ? posix.relative(root, cwd) : undefined,
    repo,
    files,
    lost,
    unborn,
    absent,
    fixed,
    lostInFix,
    notes,
  };
}

/** A transcript keeps neither a file's encoding nor, always, its line endings. */
function savedLike(bytes: Buffer, text: string): Buffer {
  const own = editableText(bytes);
  if (!own) return Buffer.from(text);
  if (isSame(own.text, text)) return bytes;
  const marked = (own.text.startsWith('\ufeff') ? '\ufeff' : '') + text.replace(/^\ufeff/, '');
  return own.encode(isCrlf(own.text) ? marked.replace(/\r?\n/g, '\r\n') : marked);
}
