import { stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, join, relative, sep } from 'node:path';
import { usageError } from '../../../core/errors.ts';
import { recordOf } from '../../../core/json.ts';
import { headOf, isSidechain, walk } from './find.ts';
import { formatOf, openingRecords } from './records.ts';

/** Where each agent keeps its sessions. */
const HOMES = {
  claude: (): string => join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'), 'projects'),
  codex: (): string => join(process.env.CODEX_HOME || join(homedir(), '.codex'), 'sessions'),
  cursor: (): string => join(homedir(), '.cursor', 'projects'),
};

export type Agent = keyof typeof HOMES;
export const AGENTS = Object.keys(HOMES) as Agent[];

/** The agent's newest session in the folder `project`. Another project's would put the wrong code into a bundle. */
export async function findLatest(agent: Agent, project: string): Promise<string> {
  const home = HOMES[agent]();
  const paths = (await walk(home, undefined, 4)).filter(
    (path) => path.endsWith('.jsonl') && !isSidechain(relative(home, path)),
  );
  const dated = await Promise.all(paths.map(async (path) => ({ path, time: (await stat(path)).mtimeMs })));
  let newest: string | undefined;
  for (const { path } of dated.sort((a, b) => b.time - a.time || (basename(a.path) < basename(b.path) ? 1 : -1))) {
    const isInFolder = slug(relative(home, path).split(sep)[0] ?? '') === slug(project);
    if (newest && !isInFolder && agent !== 'codex') continue;
    const head = await headOf(path);
    const records = openingRecords(head);
    // A session that was opened and closed has only bookkeeping.
    const isEmpty =
      (await stat(path)).size < 60_000 &&
      !records.some(({ type, role }) => /^(?:assistant|response_item|function_call)$/.test(`${type ?? role}`));
    if (isEmpty || !formatOf(head)) continue;
    if (isInFolder || records.some(({ cwd, payload }) => (cwd ?? recordOf(payload).cwd) === project)) return path;
    newest ??= path;
  }
  if (!newest) throw usageError(`--${agent}-latest found no session under ${home}.`, "Name the transcript's file.");
  throw usageError(
    `--${agent}-latest found no session of ${project}.`,
    `Run it in the project's folder, or name the transcript's file. The newest of all is ${newest}`,
  );
}

function slug(path: string): string {
  return path.replace(/[^A-Za-z\d]+/g, '-').replace(/^-/, '');
}
