import { readFile, writeFile } from 'node:fs/promises';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { fileOf } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import { withScratch } from '../../core/scratch.ts';
import type { Registry, WantedArchive } from '../registry.ts';
import { findInterpreter, pipFolder } from './interpreters.ts';
import { explainFailure } from './pip-errors.ts';
import { PLATFORMS, type Platform } from './platforms.ts';
import { targetFor } from './target.ts';
import { type Wheel, wheelOf } from './wheel.ts';

const DEADLINE_MS = 10 * 60_000;
const RUN_PIP = 'import runpy, sys; sys.path.append(sys.argv.pop(1)); runpy.run_module("pip", run_name="__main__")';
const OTHER_BYTES = 'DO NOT MATCH THE HASHES';

export const pipRegistry: Registry = {
  batchOf(filename) {
    const wheel = namedBy(filename);
    return wheel && tagFlags(wheel).join(' ');
  },
  download: (archives, folder, options) =>
    withScratch(async (dir) => {
      const [{ execa }, python] = await Promise.all([import('execa'), findInterpreter()]);
      const [list, log] = [join(dir, 'wanted.txt'), join(dir, 'log')];
      await writeFile(list, archives.map(requirementOf).join(''));
      const args = [
        ...['download', '--no-input', '--no-color', '--disable-pip-version-check', '--progress-bar=off'],
        ...['--only-binary=:all:', '--no-deps', '--ignore-requires-python', '--require-hashes'],
        ...tagFlags(namedBy(archives[0]?.filename ?? '') as Wheel),
        ...[`--requirement=${list}`, `--dest=${folder}`, `--log=${log}`],
      ];
      const { failed, stderr } = await execa(python.launcher, ['-E', '-B', '-c', RUN_PIP, pipFolder(python), ...args], {
        // `-c` imports from the current folder, which must not be the user's project.
        cwd: dir,
        // Settings for the user's own installs, which have no bearing on a stored lock.
        env: { PIP_REQUIRE_VIRTUALENV: '0', PIP_CONSTRAINT: devNull },
        stdin: 'ignore',
        reject: false,
        timeout: DEADLINE_MS,
        cancelSignal: options.signal,
      });
      options.signal?.throwIfAborted();
      if (!failed) return;
      if (stderr.includes(OTHER_BYTES)) throw new ContentError("The index's wheel has another hash.");
      const anywhere = { target: targetFor(python.version), platform: PLATFORMS[0] as Platform };
      const error = explainFailure(await readFile(log, 'utf8').catch(() => ''), stderr, [], anywhere);
      throw error instanceof ContentError ? new ContentError('pip cannot give it back.') : error;
    }),
};

function namedBy(filename: string): Wheel | undefined {
  return wheelOf(filename, fileOf(''));
}

function requirementOf({ filename, sha256 }: WantedArchive): string {
  const { name, version } = namedBy(filename) as Wheel;
  return `${name}==${version} --hash=sha256:${sha256}\n`;
}

/** With its own tags pip prefers this very wheel, whatever machine it runs on. */
function tagFlags({ pythons, abis, platforms }: Wheel): string[] {
  const [, implementation = 'py', version = '3'] = /^([a-z]+)(\d+)$/.exec(pythons.at(-1) ?? '') ?? [];
  return [
    `--implementation=${implementation}`,
    `--python-version=${version}`,
    ...abis.map((abi) => `--abi=${abi}`),
    ...platforms.map((platform) => `--platform=${platform}`),
  ];
}
