import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { writeTree } from '../../bundle/disk.ts';
import { mergeTrees } from '../../bundle/tree.ts';
import { tryParseJson } from '../../core/json.ts';
import { packagePath } from '../../core/paths.ts';
import { withScratch } from '../../core/scratch.ts';
import type { FetchOptions } from '../authoring.ts';
import { DATINGS, type Dating } from '../dating.ts';
import { findInterpreter, pipFolder } from './interpreters.ts';
import { imageFlags } from './pip.ts';
import { explainFailure } from './pip-errors.ts';
import { markersOf, type Platform, type Target } from './platforms.ts';
import { type Sdist, sdistSchema } from './sdist.ts';
import type { Wheel } from './wheel.ts';
import { cachedWheels, cacheWheel } from './wheel-cache.ts';

const DEADLINE_MS = 10 * 60_000;
const reportSchema = z.object({
  datings: z.record(z.string(), z.record(z.string(), z.enum(DATINGS))),
  unknown: z.array(z.string()),
  sdist: sdistSchema.nullable(),
});

export interface Download {
  /** As pip takes them. One may be the file name of an offered wheel. */
  requirements: string[];
  platform: Platform;
  target: Target;
  /** Versions that other packages must have, should they be needed. */
  constraints?: string[];
  /** The specifier to prefer for a package, where it fits. */
  wishes?: Record<string, string>;
  /** In milliseconds, for `templates/python/pip_preferences.py`. Without them, the newest versions are taken. */
  dates?: { ticket?: number; runtime: number; after_release: number };
  withoutDependencies?: boolean;
  /** Wheels to offer beside the index's. They are never cached as its own. */
  offered?: Wheel[];
}

export interface Downloaded {
  wheels: Wheel[];
  datings: Record<string, Dating>;
}

/**
 * Resolves for the image with the user's own pip, whose index, credentials and proxy are left as they are. It stops at
 * the first package that has only a source archive, unless that is `unbuildable`.
 */
export function runDownload(
  download: Download,
  unbuildable: string[],
  options: FetchOptions,
): Promise<Downloaded | { sdist: Sdist }> {
  return withScratch(async (dir) => {
    await layOut(download, unbuildable, dir, options);
    const { failed, stderr } = await runPip(download, dir, options);
    const read = (name: string): Promise<string> => readFile(join(dir, name), 'utf8').catch(() => '');
    const report = tryParseJson(await read('report.json'), reportSchema);
    if (report?.sdist) return { sdist: { ...report.sdist, bytes: await readFile(join(dir, 'sdist')) } };
    if (failed) throw explainFailure(await read('log'), stderr, report?.unknown ?? [], download);
    const fetched: Downloaded = { wheels: [], datings: {} };
    for (const filename of (await readdir(join(dir, 'wheels'))).sort()) {
      const own = download.offered?.find((each) => each.filename === filename);
      const wheel = own ?? (await cacheWheel(filename, await readFile(join(dir, 'wheels', filename))));
      const dating = report?.datings[wheel.name]?.[wheel.version];
      fetched.wheels.push(wheel);
      if (dating) fetched.datings[wheel.name] = dating;
    }
    return fetched;
  });
}

async function layOut(download: Download, unbuildable: string[], dir: string, options: FetchOptions): Promise<void> {
  const { platform, target, constraints = [], wishes = {}, dates, offered = [] } = download;
  const plan = { markers: markersOf(platform, target.pythonVersion), wishes, dates, unbuildable };
  const files = new Map(offered.map(({ filename, file }) => [filename, file]));
  await writeTree(mergeTrees(options.offline ? await cachedWheels() : new Map(), files), join(dir, 'offered'));
  await mkdir(join(dir, 'wheels'));
  await writeFile(join(dir, 'plan.json'), JSON.stringify(plan));
  await writeFile(join(dir, 'constraints.txt'), constraints.join('\n'));
}

async function runPip(
  { requirements, platform, target, withoutDependencies }: Download,
  dir: string,
  options: FetchOptions,
): Promise<{ failed: boolean; stderr: string }> {
  const [{ execa }, python] = await Promise.all([import('execa'), findInterpreter()]);
  const offered = join(dir, 'offered');
  const args = [
    packagePath('templates', 'python', 'pip_for_image.py'),
    ...[pipFolder(python), join(dir, 'plan.json'), join(dir, 'report.json'), 'download'],
    ...['--no-input', '--no-color', '--disable-pip-version-check', '--progress-bar=off'],
    ...imageFlags(platform, target),
    ...[`--dest=${join(dir, 'wheels')}`, `--log=${join(dir, 'log')}`],
    ...[`--constraint=${join(dir, 'constraints.txt')}`, `--find-links=${offered}`],
    ...(options.offline ? ['--no-index'] : []),
    ...(withoutDependencies ? ['--no-deps'] : []),
    '--',
    ...requirements.map((each) => (/\.whl(\[.*\])?$/.test(each) ? join(offered, each) : each)),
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
  return result;
}
