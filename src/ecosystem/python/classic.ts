import { readFile } from 'node:fs/promises';
import { mergeTrees, readTextIfAny, type Tree, treeOf } from '../../bundle/tree.ts';
import { ContentError, infrastructureError } from '../../core/errors.ts';
import { type ExecutionOptions, notice } from '../../core/options.ts';
import { packagePath } from '../../core/paths.ts';
import { excerpt } from '../../core/text.ts';
import type { Ecosystem } from '../ecosystem.ts';
import { LOCK, logicalLines, withoutComment } from './lockfile.ts';
import { canonicalName } from './names.ts';
import { OLDEST_GLIBC, PLATFORMS } from './platforms.ts';
import { python } from './python.ts';
import { EXTRAS, NAME, VERSION } from './requirements.ts';
import { VENDOR } from './wheel.ts';

const START = 'faultcase_start.py';
const ENTRY = new RegExp(
  String.raw`^((${NAME})(?:${EXTRAS})?==${VERSION}(?: ?;[\w .'"<>=!~()]+?)?)((?: --hash=sha256:[0-9a-f]{64})*)$`,
);

interface Entry {
  name: string;
  /** With its version and marker. */
  requirement: string;
  hashes: string[];
}

/** A bundle of the Python tool of the same name: a lock with hashes, and nothing vendored. */
export const classicPython: Ecosystem = {
  ...python,
  command: ['python', '-B', '-S', START],
  platformsOf: undefined,
  lockProblems: (repro) => readEntries(repro).then(() => []),
  async pinProblems(before, after) {
    const old = await readEntries(before);
    const isAltered = ({ requirement, hashes }: Entry): boolean =>
      old.some((each) => each.requirement === requirement && hashes.some((hash) => !each.hashes.includes(hash)));
    return (await readEntries(after))
      .filter(isAltered)
      .map(({ requirement }) => `repro/${LOCK}: ${requirement}: its hashes change while the version stays`);
  },
};

const fetched = new Map<string, Tree>();

/** For a runner that reads no Dockerfile: adds the wheels that it would install, and what stands in for its settings. */
export async function completeClassic(repro: Tree, runtimeVersion: string, options: ExecutionOptions): Promise<Tree> {
  const entries = await readEntries(repro);
  const lock = entries.map(({ requirement, hashes }) => `${[requirement, ...hashes].join(' ')}\n`).join('');
  const key = `${runtimeVersion}\n${lock}`;
  const wheels = fetched.get(key) ?? (await fetchWheels(entries, runtimeVersion, options));
  fetched.set(key, wheels);
  const start = await readFile(packagePath('templates', 'classic', 'start.py'));
  return mergeTrees(repro, wheels, treeOf({ [LOCK]: lock, [START]: start, [`${VENDOR}README.md`]: '' }));
}

async function fetchWheels(entries: Entry[], runtimeVersion: string, options: ExecutionOptions): Promise<Tree> {
  if (entries.length === 0) return new Map();
  if (options.offline) {
    throw infrastructureError(
      'A classic bundle vendors no packages, and --offline forbids downloading them.',
      'Run it without --offline.',
    );
  }
  notice(
    options,
    'This is a classic bundle, so its packages are downloaded from your index. The scenario itself has no network.',
  );
  const platform = PLATFORMS.find(({ name }) => name.endsWith(process.arch.replace('x64', 'amd64')));
  const { downloadWheels } = await import('./download.ts');
  try {
    if (!platform) throw new ContentError(`there are no wheels for ${process.arch}`);
    const download = {
      requirements: entries.map(({ requirement }) => requirement),
      platform,
      target: { pythonVersion: runtimeVersion, glibc: OLDEST_GLIBC },
    };
    const { wheels } = await downloadWheels(download, options);
    const foreign = wheels.find(({ name, file }) =>
      entries.some((entry) => entry.name === name && !entry.hashes.includes(`--hash=sha256:${file.sha256}`)),
    );
    if (foreign) throw new ContentError(`the lock does not list the hash of the index's ${foreign.filename}`);
    return new Map(wheels.map(({ filename, file }) => [VENDOR + filename, file]));
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    // Its Dockerfile may build from source or pick another wheel, so this says nothing against the bundle.
    throw infrastructureError(
      `The packages of this classic bundle cannot be installed here: ${error.message}.`,
      'Use `--runner docker`.',
    );
  }
}

async function readEntries(repro: Tree): Promise<Entry[]> {
  const entries: Entry[] = [];
  const problems: string[] = [];
  for (const [number, whole] of logicalLines((await readTextIfAny(repro, LOCK)) ?? '')) {
    const line = withoutComment(whole);
    const [, requirement, name = '', hashes] = ENTRY.exec(line) ?? [];
    if (requirement && hashes)
      entries.push({ name: canonicalName(name), requirement, hashes: hashes.trim().split(' ') });
    else if (requirement) problems.push(`repro/${LOCK}:${number}: ${name} has no hash; every package needs one`);
    else if (line !== '')
      problems.push(`repro/${LOCK}:${number}: "${excerpt(line, 60)}" is not NAME==VERSION with hashes`);
  }
  ContentError.throwIfAny(problems);
  return entries;
}
