import { homedir } from 'node:os';
import { join } from 'node:path';
import type { z } from 'zod';
import { tryParseJson } from '../../core/json.ts';
import type { FetchOptions } from '../authoring.ts';
import { type CachedAnswer, cachedAnswer, LISTING_AGE_MS } from '../registry-cache.ts';
import { findInterpreter, pipFolder } from './interpreters.ts';
import { markersOf, type Platform, platformTags, seriesOf, type Target } from './platforms.ts';

const DEADLINE_MS = 5 * 60_000;
const PRELUDE = `import sys; del sys.path[0]
import json
sys.path.append(sys.argv[1])
from pip._internal.commands import create_command
from pip._internal.cli.cmdoptions import make_target_python
command = create_command("download")
options, words = command.parse_args(["--no-input", *sys.argv[2:]])
session = command._build_session(options)
session.auth.prompting = False
finder = command._build_package_finder(
    options, session, target_python=make_target_python(options), ignore_requires_python=options.ignore_requires_python
)`;

/** With these, pip chooses only wheels, and those of the image. */
export function imageFlags(platform: Platform, { pythonVersion, glibc }: Target): string[] {
  return [
    '--only-binary=:all:',
    `--python-version=${markersOf(platform, pythonVersion).python_full_version}`,
    '--implementation=cp',
    `--abi=cp${seriesOf(pythonVersion).replace('.', '')}`,
    ...platformTags(platform, glibc).map((tag) => `--platform=${tag}`),
  ];
}

/**
 * Runs a script that has pip's `session` and `finder`, and as `words` those of `args` that are no flags of pip's.
 * Resolves to the JSON that it printed, or to undefined.
 */
export async function askPip<T>(
  script: string,
  args: string[],
  schema: z.ZodType<T>,
  options: FetchOptions,
): Promise<T | undefined> {
  const cached = await cachedPipAnswer([script, args]);
  const earlier = await cached.read(schema, LISTING_AGE_MS);
  if (earlier) return earlier;
  const [{ execa }, python] = await Promise.all([import('execa'), findInterpreter()]);
  const { stdout } = await execa(python.launcher, ['-E', '-B', '-c', PRELUDE + script, pipFolder(python), ...args], {
    stdin: 'ignore',
    reject: false,
    timeout: DEADLINE_MS,
    cancelSignal: options.signal,
  });
  options.signal?.throwIfAborted();
  const answer = tryParseJson(stdout, schema);
  // pip takes an index that fails for one that has nothing.
  if (Object.keys(answer ?? {}).length > 0) await cached.write(answer);
  return answer;
}

export function cachedPipAnswer(question: unknown): Promise<CachedAnswer> {
  const { PIP_CONFIG_FILE, VIRTUAL_ENV, CONDA_PREFIX, XDG_CONFIG_HOME, APPDATA } = process.env;
  const folders = [
    ...['/etc', '/etc/xdg/pip', VIRTUAL_ENV, CONDA_PREFIX],
    ...['.pip', '.config/pip', 'Library/Application Support/pip'].map((path) => join(homedir(), path)),
    ...[XDG_CONFIG_HOME, APPDATA].map((path) => path && join(path, 'pip')),
  ];
  const name = process.platform === 'win32' ? 'pip.ini' : 'pip.conf';
  return cachedAnswer(question, {
    variables: /^PIP_/,
    files: [PIP_CONFIG_FILE, ...folders.map((folder) => folder && join(folder, name))],
    noCache: /^(PIP_)?no[-_]cache[-_]dir\b/im,
  });
}
