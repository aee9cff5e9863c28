import { existsSync, realpathSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { z } from 'zod';
import { infrastructureError } from '../../core/errors.ts';
import type { FetchOptions } from '../authoring.ts';
import { type CachedAnswer, cachedAnswer } from '../registry-cache.ts';

const DEADLINE_MS = 10 * 60_000;
// These outrank the user's settings. Their registry, credentials and proxy are left as they are.
const ALWAYS = ['--ignore-scripts', '--no-audit', '--no-fund', '--no-update-notifier', '--no-global', '--no-dry-run'];

/** npm refused. `code` is its own, such as `ETARGET`. */
export class NpmError extends Error {
  override name = 'NpmError';
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

/** The script behind the `npm` command, so that it can run on our own Node with no shell. */
export function findNpm(): string {
  const folders = [dirname(process.execPath), ...(process.env.PATH ?? '').split(delimiter).filter(Boolean)];
  const candidates = folders.flatMap((folder) => [
    join(folder, 'npm'),
    join(folder, 'node_modules/npm/bin/npm-cli.js'),
    join(folder, '../lib/node_modules/npm/bin/npm-cli.js'),
  ]);
  const found = candidates.filter((path) => existsSync(path)).map((path) => realpathSync(path));
  const script = found.find((path) => path.endsWith('npm-cli.js'));
  if (!script) throw infrastructureError('npm was not found beside Node or on PATH.', 'Install npm.');
  return script;
}

/** Gives `dir` the `.npmrc` of the project that the user is in, which npm would not otherwise read there. */
export async function inheritProjectSettings(dir: string): Promise<void> {
  let project = process.cwd();
  while (!existsSync(join(project, 'package.json')) && dirname(project) !== project) project = dirname(project);
  const settings = join(existsSync(join(project, 'package.json')) ? project : process.cwd(), '.npmrc');
  if (existsSync(settings)) await copyFile(settings, join(dir, '.npmrc'));
}

/** What npm printed for these arguments, now or lately. `dir` holds the project's settings, and nothing else counts. */
export async function askNpm(args: string[], dir: string, maxAgeMs: number, options: FetchOptions): Promise<string> {
  const cached = await cachedNpmAnswer(args, dir);
  const earlier = await cached.read(z.string(), maxAgeMs);
  if (earlier) return earlier;
  const printed = await runNpm(args, dir, options);
  await cached.write(printed);
  return printed;
}

export function cachedNpmAnswer(question: unknown, dir: string): Promise<CachedAnswer> {
  const named = Object.entries(process.env).filter(([name]) => /^npm_config_(user|global)config$/i.test(name));
  const usual = [join(dir, '.npmrc'), join(homedir(), '.npmrc'), join(dirname(process.execPath), '../etc/npmrc')];
  return cachedAnswer(question, {
    // `npm run` and `npx` set many more, which differ from one folder to the next.
    variables: /^npm_config_.*(registry|before|tag|release.age|prefer.online)$/i,
    files: [...usual, ...named.map(([, path]) => path)],
    noCache: /^(npm_config_)?prefer[-_]online ?= ?true/im,
  });
}

/** Resolves to what it printed. */
export async function runNpm(args: string[], dir: string, options: FetchOptions): Promise<string> {
  const { execa } = await import('execa');
  // With no git, a git dependency cannot run its `prepare` script on this machine.
  const flags = [
    ...ALWAYS,
    '--git=faultcase-runs-no-git',
    `--prefix=${dir}`,
    ...(options.offline ? ['--offline'] : []),
    ...(args.includes('--json') ? [] : ['--no-json']),
  ];
  const result = await execa(process.execPath, [findNpm(), ...args, ...flags, '--loglevel=error', '--no-color'], {
    cwd: dir,
    stdin: 'ignore',
    reject: false,
    timeout: DEADLINE_MS,
    cancelSignal: options.signal,
  });
  options.signal?.throwIfAborted();
  if (!result.failed) return result.stdout;
  const lines = result.stderr.split('\n').map((line) => line.replace(/^npm (error|ERR!) ?/, '').trim());
  const code = lines.find((line) => line.startsWith('code '))?.slice(5) ?? (result.timedOut ? 'ETIMEDOUT' : 'EUNKNOWN');
  const detail = lines.find((line) => line !== '' && !/^(code|errno|syscall|path) /.test(line));
  throw new NpmError(code, (detail ?? result.shortMessage ?? '').replace(/^(notarget|network) /, ''));
}
