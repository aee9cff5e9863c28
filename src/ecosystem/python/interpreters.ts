import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { z } from 'zod';
import { infrastructureError } from '../../core/errors.ts';
import { tryParseJson } from '../../core/json.ts';
import { packagePath } from '../../core/paths.ts';
import { seriesOf } from './platforms.ts';

export const OLDEST = '3.9';
const PROBE_MS = 30_000;

/** What `templates/python/probe.py` prints. */
const interpreterSchema = z.object({
  version: z.string(),
  /** As the user starts it, which may be in a virtual environment; and the Python behind that. */
  launcher: z.string(),
  executable: z.string(),
  prefix: z.string(),
  stdlib: z.string(),
  glibc: z.string().nullable(),
  pip: z.string().nullable(),
});
export type Interpreter = z.infer<typeof interpreterSchema>;

const probed = new Map<string, Promise<Interpreter | undefined>>();

/** This machine's Python of that series; else its first, so that the caller can say what it has. Those with pip win. */
export async function findInterpreter(version?: string): Promise<Interpreter> {
  const series = version && seriesOf(version);
  const found: Interpreter[] = [];
  const isWanted = (each: Interpreter): boolean => !series || seriesOf(each.version) === series;
  for (const path of candidates(series)) {
    if (!probed.has(path)) probed.set(path, probe(path));
    const interpreter = await probed.get(path);
    if (interpreter?.pip && isWanted(interpreter)) return interpreter;
    if (interpreter) found.push(interpreter);
  }
  const best = found.find(isWanted) ?? found[0];
  if (best) return best;
  throw infrastructureError(
    `No Python ${series ?? `${OLDEST} or newer`} was found on PATH or in pyenv.`,
    'Install it, with pip.',
  );
}

/** The folder or wheel that pip is imported from. */
export function pipFolder({ pip, version }: Interpreter): string {
  if (!pip)
    throw infrastructureError(`This machine's Python ${version} has no pip.`, 'Install pip (on Debian: python3-pip).');
  return pip.endsWith('.whl') ? pip : dirname(pip);
}

/** A pyenv shim starts only the versions that are selected, so the others are looked for behind it. */
function candidates(series: string | undefined): string[] {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const names = [...(series ? [`python${series}`] : []), 'python3', 'python', 'python.exe'];
  const roots = [
    process.env.PYENV_ROOT ?? join(homedir(), '.pyenv'),
    ...folders.filter((folder) => /\/shims\/?$/.test(folder)).map((folder) => dirname(folder)),
  ];
  const managed = roots.flatMap((root) => {
    const versions = series && existsSync(join(root, 'versions')) ? readdirSync(join(root, 'versions')) : [];
    return versions.map((each) => join(root, 'versions', each, 'bin', `python${series}`));
  });
  const onPath = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  return [...new Set([...onPath, ...managed])].filter((path) => existsSync(path));
}

async function probe(path: string): Promise<Interpreter | undefined> {
  const { execa } = await import('execa');
  const { stdout } = await execa(path, ['-E', '-B', packagePath('templates', 'python', 'probe.py')], {
    stdin: 'ignore',
    reject: false,
    timeout: PROBE_MS,
  });
  const found = tryParseJson(stdout?.split('\n').at(-1), interpreterSchema);
  const minor = (version: string): number => Number(version.split('.')[1]);
  return found && minor(found.version) >= minor(OLDEST) ? found : undefined;
}
