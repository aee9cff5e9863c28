import { existsSync } from 'node:fs';
import { basename, join, posix } from 'node:path';
import { isInside, UNKNOWN_FOLDER } from '../read/call.ts';
import type { Session } from '../read/session.ts';

const MANIFEST = /\/(?:package\.json|pyproject\.toml|setup\.py|requirements\.txt)$/;
const SOURCE_FOLDER = /\/(?:src|lib|tests?|__tests__)(?:\/.*)?$/;
/** A session may begin in these, and no project is one of them. */
export const NO_PROJECT = /^\/(?:tmp|root|[A-Z]:|(?:home|(?:[A-Z]:\/)?Users)\/[^/]+)?$/;
const MOST_COMPARED = 500;

/** The project's folder on the agent's machine. `cwd` is where the command ran, and `repo` our copy of that folder. */
export function rootOf(session: Session, cwd: string, repo: string | undefined): string {
  const named = new Set<string>();
  for (const moment of session.moments)
    if (moment.is !== 'call' && !moment.isPattern && named.size < MOST_COMPARED) named.add(moment.path);
  const paths = [...named].filter(
    (path) => !isInside(UNKNOWN_FOLDER, path) && !/\/(?:node_modules|\.\w+)\/[^/]*$|\/node_modules\//.test(path),
  );
  const isPlaced = !isInside(UNKNOWN_FOLDER, cwd);
  const own = ownRoot(session, isPlaced ? cwd : undefined, paths);
  if (!repo) return own;
  const candidates = new Set([own, ...(isPlaced ? [cwd] : paths.map(posix.dirname)).flatMap(ancestorsOf)]);
  const score = (root: string): number =>
    [...paths, ...(isPlaced && cwd !== root ? [cwd] : [])].filter(
      (path) => isInside(root, path) && existsSync(join(repo, posix.relative(root, path))),
    ).length +
    Number(posix.basename(root) === basename(repo)) / 2;
  const scores = [...candidates].map(score);
  return [...candidates][scores.indexOf(Math.max(...scores))] as string;
}

function ownRoot({ cwd: start }: Session, cwd: string | undefined, paths: string[]): string {
  if (start && cwd && isInside(start, cwd) && !NO_PROJECT.test(start)) return start;
  const homes = paths
    .filter((path) => MANIFEST.test(path))
    .map(posix.dirname)
    .sort((a, b) => a.length - b.length);
  const home = homes.find((folder) => !cwd || isInside(folder, cwd));
  if (home ?? cwd) return home ?? (cwd as string).replace(SOURCE_FOLDER, '');
  // With no folder on record, it is the deepest one that holds most of the files.
  const holdsMost = (folder: string): boolean =>
    paths.filter((path) => isInside(folder, path)).length > paths.length * 0.8;
  const shared = paths.map(posix.dirname).flatMap(ancestorsOf).find(holdsMost);
  return shared?.replace(SOURCE_FOLDER, '') || UNKNOWN_FOLDER;
}

/** From the folder itself up to `/`. */
function ancestorsOf(folder: string): string[] {
  return folder === '/' ? [folder] : [folder, ...ancestorsOf(posix.dirname(folder))];
}
