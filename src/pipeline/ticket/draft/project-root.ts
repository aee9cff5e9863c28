import { posix } from 'node:path';
import { escapeRegex } from '../../../core/text.ts';
import type { TraceFrame } from '../../../signature/trace.ts';
import type { Sufficient } from '../gate/gate.ts';

// Folders that are inside a project, never the project itself.
const INNER_FOLDER = /\/(src|lib|dist|build|bin|routes|scripts|jobs|services|utils|handlers|controllers)$/;

/** The folder that holds the packages; else the one that holds all of the customer's frames. With a final slash. */
export function projectRoot(own: TraceFrame[], all: TraceFrame[]): string {
  const beside = all.map(({ path }) => /^(.*?\/)(?:node_modules|\.?venv)\//.exec(path)?.[1]);
  const root = beside.find((folder) => folder && own.some(({ path }) => path.startsWith(folder)));
  if (root) return root;
  let folder = posix.dirname(own.at(-1)?.path ?? '.');
  while (folder.length > 1 && (INNER_FOLDER.test(folder) || !own.every(({ path }) => path.startsWith(`${folder}/`)))) {
    folder = posix.dirname(folder);
  }
  return folder.length > 1 ? `${folder}/` : '\0';
}

/** Python names a file by its folders, so a folder that the code imports by name, or imports from, is no root. */
export function abovePackages(root: string, { authoring, sources, versionOf }: Sufficient): string {
  if (!authoring.readInProject) return root;
  const code = sources.map(({ text }) => text).join('\n');
  const parts = root.split('/');
  const named = parts.findLastIndex(
    (part, i) =>
      part !== '' &&
      new RegExp(
        String.raw`^[ \t]*(from|import) ${parts.slice(i, -1).map(escapeRegex).join('\\.')}(\.| import )`,
        'm',
      ).test(code),
  );
  const cut = named >= 0 && !versionOf(parts[named] as string) ? named : /^from \./m.test(code) ? parts.length - 2 : -1;
  return cut > 0 ? `${parts.slice(0, cut).join('/')}/` : root;
}
