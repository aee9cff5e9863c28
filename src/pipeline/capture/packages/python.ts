import { posix } from 'node:path';
import type { Tree } from '../../../bundle/tree.ts';
import { ContentError, isInfrastructure } from '../../../core/errors.ts';
import type { ExecutionOptions } from '../../../core/options.ts';
import { contains, pathFrom } from '../../../core/paths.ts';
import { stem } from '../../../core/text.ts';
import type { LockRequest } from '../../../ecosystem/authoring.ts';
import { pythonAuthoring as authoring } from '../../../ecosystem/python/authoring.ts';
import { canonicalName } from '../../../ecosystem/python/names.ts';
import { extrasOf } from '../../../ecosystem/python/requirements.ts';
import { SYNTAX } from '../../../ecosystem/python/test-file.ts';
import { formatLiteral } from '../../../ecosystem/scenario-text.ts';
import { Unresolvable } from '../../../ecosystem/unresolvable.ts';
import { type Capture, wordsOf } from '../capture.ts';
import { importedBy } from './imported.ts';
import { changedVersions, type Locked, type Packages, TEST_COMMENT } from './packages.ts';
import {
  declaredBy,
  importRoot,
  lockedBy,
  narrowed,
  type OwnPackage,
  ownPackageOf,
  settingsInToml,
} from './python-declared.ts';
import { type PythonEnvironment, repack } from './python-environment.ts';

const TOOLS = /^(?:pytest|mypy|ruff|flake8|pylint|coverage|nose2)$/;
const INSTALLERS = /^(?:pip|setuptools|wheel)$/;

export const pythonPackages: Packages = {
  authoring,
  programs: /^(?:python[\d.]*|py\.?test|uv|poetry|pipenv|pdm|hatch|mypy|ruff|flake8|pylint|coverage|nose2)$/,
  versionFiles: ['.python-version'],
  async lock(capture, runtimeVersion, options) {
    const { files, folder, python } = capture;
    const own = await ownPackages(capture);
    const requirements = await requirementsOf(capture, own);
    const locked = await lockedBy(files, folder);
    const stated = (name: string): string | undefined =>
      locked.get(name) ?? python?.packages.find((each) => each.name === name)?.version;
    return {
      ...(await lock({ requirements, programs: [], runtimeVersion, stated }, python, options)),
      links: environmentLinks(capture),
      fields: { installed: own },
    };
  },
  async relock(repro, before, after, folder, options) {
    const changes = changedVersions(await declaredBy(before, folder), await declaredBy(after, folder));
    const [old, now] = [await lockedBy(before, folder), await lockedBy(after, folder)];
    for (const name of Object.keys(await authoring.lockedVersions(repro)))
      if (now.has(name) && now.get(name) !== old.get(name)) changes[name] ??= now.get(name) as string;
    return Object.keys(changes).length > 0 ? authoring.relock(repro, changes, options) : new Map();
  },
  async stated(files, folder) {
    const declared = Object.entries(await declaredBy(files, folder));
    return {
      direct: Object.fromEntries(declared.map(([name, range]) => [name, range.replace(/^(?:\[.*\])?==/, '')])),
      pins: new Map([...(await lockedBy(files, folder))].map(([name, version]) => [name, [version]])),
      hasArchives: false,
    };
  },
  settingsIn: (path, text) => (path.endsWith('.toml') ? settingsInToml(text) : ''),
  renderTest: (fields) =>
    [
      `# ${TEST_COMMENT}`,
      'from harness.command import command',
      '',
      'command(',
      ...fields.map(([key, value]) => `    ${key}=${formatLiteral(value, SYNTAX, 1)},`),
      ')',
      '',
    ].join('\n'),
};

/** Those that the user had installed from the project. With no environment to ask, the one that it describes. */
export async function ownPackages({
  files,
  folder,
  python,
  roots = [],
}: Pick<Capture, 'files' | 'folder' | 'python' | 'roots'>): Promise<OwnPackage[]> {
  if (!python) return [(await ownPackageOf(files, folder)) ?? []].flat();
  return python.packages.flatMap(({ name, version, source, entry_points }) => {
    const root = roots.find((each) => source && contains(each, source));
    if (!root || !source) return [];
    const above = `${pathFrom(root, source)}/`.replace(/^\/$/, '');
    return [{ name, version, folder: importRoot(files, above), ...(entry_points && { entry_points }) }];
  });
}

async function requirementsOf(capture: Capture, own: OwnPackage[]): Promise<Record<string, string>> {
  const { files, folder, command, python } = capture;
  const declared = await declaredBy(files, folder);
  const isDeclared = Object.keys(declared).length > 0;
  const modules = new Set([...files.keys()].flatMap((path) => stem(path).split('/').map(canonicalName)));
  const words = wordsOf(command).map((word) => posix.basename(word).replace('py.test', 'pytest'));
  const imported = python || !isDeclared ? await importedBy(files, authoring, python !== undefined) : [];
  const wanted: Record<string, string> = {
    ...Object.fromEntries(
      [...words.filter((word) => TOOLS.test(word)), ...imported.filter((name) => python || !modules.has(name))].map(
        (name) => [name, '*'],
      ),
    ),
    ...declared,
  };
  // What was not installed took no part in the user's run. A virtual environment is the project's own.
  const entries = python?.packages.flatMap(({ name, version, entry_points, is_local }): [string, string][] => {
    const isStarted = words.some((word) => entry_points.includes(`\n${word} =`));
    const belongs =
      python.virtual && is_local && (isDeclared ? entry_points.includes('[pytest11]') : !INSTALLERS.test(name));
    const range = Object.hasOwn(wanted, name) ? wanted[name] : (isStarted || belongs) && '*';
    return range ? [[name, narrowed(range, version)]] : [];
  });
  return Object.fromEntries(
    (entries ?? Object.entries(wanted)).filter(([name]) => !own.some((each) => each.name === name)),
  );
}

/** What the index cannot supply is packed from the user's environment. */
async function lock(
  request: LockRequest,
  python: PythonEnvironment | undefined,
  options: ExecutionOptions,
): Promise<Pick<Locked, 'files' | 'notes'>> {
  const needed = python ? closureOf(request.requirements, python) : [];
  const packed: string[] = [];
  let first: unknown;
  for (;;) {
    try {
      const builds = python && packed.length > 0 ? await repack(python, packed, options.signal) : [];
      const requirements = { ...Object.fromEntries(packed.map((name) => [name, '*'])), ...request.requirements };
      const offline = options.offline || (packed.length > 0 && packed.length === needed.length);
      const files: Tree = await authoring.lock({ ...request, requirements, builds }, { ...options, offline });
      const note = `No index supplied ${packed.join(', ')}, so the installed files were packed in their place.`;
      return { files, notes: packed.length > 0 ? [note] : [] };
    } catch (error) {
      if (!(error instanceof ContentError) && !isInfrastructure(error)) throw error;
      first ??= error;
      const left = needed.filter((name) => !packed.includes(name));
      const blamed = left.filter((name) => error instanceof Unresolvable && error.blamed.includes(name));
      if (left.length === 0) throw first;
      packed.push(...(blamed.length > 0 ? blamed : left));
    }
  }
}

/** What a package needs only for an extra counts where someone asks it for extras. */
function closureOf(requirements: Record<string, string>, { packages }: PythonEnvironment): string[] {
  const installed = new Map(packages.map((each) => [each.name, each.requires]));
  const found = new Set(Object.entries(requirements).map(([name, range]) => name + (extrasOf(range) ? '[]' : '')));
  for (const key of found) {
    for (const { name, with_extras, for_extra } of installed.get(key.replace('[]', '')) ?? [])
      if (installed.has(name) && (!for_extra || key.endsWith('[]'))) found.add(name + (with_extras ? '[]' : ''));
  }
  return [...new Set([...found].map((key) => key.replace('[]', '')))];
}

/** A command that names a virtual environment finds the harness's there. */
function environmentLinks({ command, folder = '', files }: Capture): Record<string, string> {
  const named = wordsOf(command).flatMap((word) => /^(.+)\/bin\/[\w.-]+$/.exec(word)?.[1] ?? []);
  const paths = named
    .map((path) => (path.startsWith('/') ? posix.relative('/repro/app', path) : posix.join(folder, path)))
    .filter(
      (path) =>
        !path.startsWith('..') && path !== '.' && ![...files.keys()].some((each) => each.startsWith(`${path}/`)),
    );
  return Object.fromEntries(paths.map((path) => [path, posix.relative(posix.dirname(`/app/${path}`), '/venv')]));
}
