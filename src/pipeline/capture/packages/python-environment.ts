import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { z } from 'zod';
import { fileOf } from '../../../bundle/tree.ts';
import { ContentError } from '../../../core/errors.ts';
import { tryParseJson } from '../../../core/json.ts';
import { packagePath, slashed } from '../../../core/paths.ts';
import { findProgram } from '../../../core/programs.ts';
import { withScratch } from '../../../core/scratch.ts';
import { excerpt, lastLines } from '../../../core/text.ts';
import type { Build } from '../../../ecosystem/authoring.ts';
import { readBuild } from '../../../ecosystem/python/build.ts';

const SCRIPT = packagePath('templates', 'python', 'installed.py');
const DEADLINE_MS = 120_000;
const MANAGERS = /^(?:uv|poetry|pipenv|pdm|hatch)$/;

/** What `templates/python/installed.py` prints. */
const environmentSchema = z.object({
  version: z.string(),
  executable: z.string(),
  /** The folder of a virtual environment. */
  virtual: z.string().nullable(),
  packages: z.array(
    z.object({
      name: z.string(),
      version: z.string(),
      requires: z.array(z.object({ name: z.string(), with_extras: z.boolean(), for_extra: z.boolean() })),
      entry_points: z.string(),
      /** It is in the environment, and not one of the system's that the environment also sees. */
      is_local: z.boolean(),
      /** The folder that it was installed from. */
      source: z.string().nullable(),
    }),
  ),
});
export type PythonEnvironment = z.infer<typeof environmentSchema>;

/** What is installed for the Python that a command of these words starts. Undefined where none is found. */
export async function findEnvironment(
  words: string[],
  cwd: string,
  signal: AbortSignal | undefined,
): Promise<PythonEnvironment | undefined> {
  for (const [program = '', ...args] of await launchersOf(words, cwd)) {
    const { stdout } = await execa(program, [...args, '-B', SCRIPT], {
      cwd,
      env: { UV_NO_SYNC: '1' },
      stdin: 'ignore',
      reject: false,
      timeout: DEADLINE_MS,
      cancelSignal: signal,
    });
    signal?.throwIfAborted();
    const found = tryParseJson(stdout?.split('\n').at(-1), environmentSchema);
    if (found) return found;
  }
  return undefined;
}

/** Wheels made of installed files. No code of the packages runs. */
export function repack({ executable }: PythonEnvironment, names: string[], signal?: AbortSignal): Promise<Build[]> {
  return withScratch(async (dir) => {
    const options = { stdin: 'ignore', reject: false, cancelSignal: signal } as const;
    const { failed, stderr } = await execa(executable, ['-B', SCRIPT, dir, ...names], options);
    signal?.throwIfAborted();
    if (failed) throw new ContentError(`what is installed cannot be packed: ${excerpt(lastLines(stderr, 1))}`);
    const read = async (name: string): Promise<Build> => readBuild(name, fileOf(await readFile(join(dir, name))));
    return Promise.all((await readdir(dir)).map(read));
  });
}

/** Likeliest first. */
async function launchersOf(words: string[], cwd: string): Promise<string[][]> {
  const launchers: string[][] = [];
  for (const [at, given] of words.entries()) {
    const [path, word] = [findProgram(given, cwd), slashed(given).replace(/\.exe$/i, '')];
    if (!path) continue;
    if (/^python[\d.]*$/.test(basename(word))) launchers.push([path]);
    else if (MANAGERS.test(basename(word))) launchers.push([path, 'run', 'python']);
    else if (/\/(?:bin|Scripts)\/[\w.-]+$/.test(word) && existsSync(join(path, '../../pyvenv.cfg')))
      launchers.push([join(dirname(path), 'python')]);
    else if (at === 0 || /^py\.?test$/.test(word)) {
      const head = (await readFile(path).catch(() => '')).slice(0, 300).toString();
      const interpreter = /^#!(\S+\/python[\d.]*)\s/.exec(head)?.[1];
      if (interpreter) launchers.push([interpreter]);
    }
  }
  return [...launchers, ['python3'], ['python']];
}
