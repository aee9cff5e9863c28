import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { infrastructureError } from '../../core/errors.ts';
import { packagePath } from '../../core/paths.ts';
import { withScratch } from '../../core/scratch.ts';
import { excerpt } from '../../core/text.ts';
import type { FetchOptions } from '../authoring.ts';
import { Unresolvable } from '../unresolvable.ts';
import { findInterpreter, pipFolder } from './interpreters.ts';
import { canonicalName } from './names.ts';
import { markersOf, type Platform, platformTags, seriesOf } from './platforms.ts';
import type { Wheel } from './wheel.ts';
import { cacheWheel } from './wheel-cache.ts';

const DEADLINE_MS = 10 * 60_000;
const ASK_DEADLINE_MS = 2 * 60_000;
const PRELUDE = `import sys; del sys.path[0]
import json
sys.path.append(sys.argv[1])
from pip._internal.commands import create_command
command = create_command("download")`;
/** For a script whose arguments are pip's flags and then its own `words`. */
export const FINDER = `
from pip._internal.cli.cmdoptions import make_target_python
options, words = command.parse_args(["--no-input", *sys.argv[2:]])
session = command._build_session(options)
session.auth.prompting = False
finder = command._build_package_finder(
    options, session, target_python=make_target_python(options), ignore_requires_python=options.ignore_requires_python
)
`;
const NOT_IN_INDEX =
  /^ERROR: (No matching distribution|Cannot install|ResolutionImpossible|Package .* requires a different Python|Invalid requirement)/m;
const BUILD_REFUSED = /faultcase-builds-nothing/;

export interface Download {
  requirements: string[];
  /** Versions for other packages, should they be needed. */
  constraints: string[];
  platform: Platform;
  runtimeVersion: string;
  /** A folder of wheels to offer beside the index. */
  offered: string;
  /** Those of them that must not be cached as the index's. */
  given?: Wheel[];
}

/** Resolves for the image with the user's own pip, whose index, credentials and proxy are left as they are. */
export function downloadWheels(download: Download, options: FetchOptions): Promise<Wheel[]> {
  const { requirements, constraints, platform, runtimeVersion, offered } = download;
  return withScratch(async (dir) => {
    const [{ execa }, python] = await Promise.all([import('execa'), findInterpreter()]);
    const [wheels, log] = [join(dir, 'wheels'), join(dir, 'log')];
    const markers = markersOf(platform, runtimeVersion);
    await mkdir(wheels);
    await writeFile(join(dir, 'constraints.txt'), constraints.join('\n'));
    const args = [
      ...[
        packagePath('templates', 'python', 'pip_for_image.py'),
        pipFolder(python),
        JSON.stringify(markers),
        'download',
      ],
      ...['--no-input', '--no-color', '--disable-pip-version-check', '--progress-bar=off'],
      ...imageFlags(platform, runtimeVersion),
      ...[
        `--dest=${wheels}`,
        `--log=${log}`,
        `--constraint=${join(dir, 'constraints.txt')}`,
        `--find-links=${offered}`,
      ],
      ...(options.offline ? ['--no-index'] : []),
      ...['--', ...requirements],
    ];
    const result = await execa(python.launcher, ['-E', '-B', ...args], {
      // Settings for the user's own installs, which would stop a download or leave it incomplete.
      env: {
        PIP_REQUIRE_VIRTUALENV: '0',
        PIP_REQUIRE_HASHES: '0',
        PIP_NO_DEPS: '0',
        ...(options.offline && { PIP_FIND_LINKS: offered }),
      },
      stdin: 'ignore',
      reject: false,
      timeout: DEADLINE_MS,
      cancelSignal: options.signal,
    });
    options.signal?.throwIfAborted();
    if (result.failed) {
      const logged = (await readFile(log, 'utf8').catch(() => '')).replace(/^\d\S+ +/gm, '');
      throw explain(`${logged}\n${result.stderr}`, download);
    }
    const fetched: Wheel[] = [];
    for (const name of (await readdir(wheels)).sort())
      fetched.push(
        download.given?.find(({ filename }) => filename === name) ??
          (await cacheWheel(name, await readFile(join(wheels, name)))),
      );
    return fetched;
  });
}

/** With these, pip chooses only wheels, and those of the image. */
export function imageFlags(platform: Platform, runtimeVersion: string): string[] {
  return [
    '--only-binary=:all:',
    `--python-version=${markersOf(platform, runtimeVersion).python_full_version}`,
    '--implementation=cp',
    `--abi=cp${seriesOf(runtimeVersion).replace('.', '')}`,
    ...platformTags(platform).map((tag) => `--platform=${tag}`),
  ];
}

/** Runs a script that has pip's download `command`, with `args` from `sys.argv[2]` on. Resolves to what it printed. */
export async function askPip(script: string, args: string[], options: FetchOptions): Promise<string> {
  const [{ execa }, python] = await Promise.all([import('execa'), findInterpreter()]);
  const { stdout } = await execa(python.launcher, ['-E', '-B', '-c', PRELUDE + script, pipFolder(python), ...args], {
    stdin: 'ignore',
    reject: false,
    timeout: ASK_DEADLINE_MS,
    cancelSignal: options.signal,
  });
  options.signal?.throwIfAborted();
  return stdout;
}

function explain(output: string, { runtimeVersion, platform }: Download): Error {
  // The message goes into files that are shared, and the index's address must not.
  const text = output.replace(/\b[a-z+]{3,12}:\/\/\S+|\b(host|port)=\S+/g, '...');
  // pip takes an index that fails for one that lacks the package, and says so only in its log.
  const unreachable = /^Could not fetch URL \S+ (?!404 )(.*)/m.exec(text)?.[1];
  if (BUILD_REFUSED.test(text.match(/^(ERROR|PermissionError).*/gm)?.join('\n') ?? ''))
    return new Unresolvable('a package would have to be built from source, and only wheels are used', []);
  const [refusal] = NOT_IN_INDEX.exec(text) ? (text.slice(text.search(NOT_IN_INDEX) + 7).split('\n') as [string]) : [];
  if (refusal && !unreachable) {
    const named = text.matchAll(
      /^(?:The user requested(?: \(constraint\))?|ERROR: No matching distribution found for) ([\w.-]+)/gm,
    );
    return new Unresolvable(
      `pip found no wheels for Python ${seriesOf(runtimeVersion)} on ${platform.name}: ${excerpt(refusal, 300)}`,
      [...named].map(([, name = '']) => canonicalName(name)),
      /^Could not fetch URL \S+ 404 /m.test(text),
    );
  }
  const detail = unreachable ?? /^ERROR: (.*)/m.exec(text)?.[1] ?? (text.trim().split('\n').at(-1) as string);
  return infrastructureError(
    `pip could not fetch the packages: ${excerpt(detail, 300)}`,
    'Check the index in `pip config list`.',
  );
}
