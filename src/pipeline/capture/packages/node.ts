import { join, posix } from 'node:path';
import semver from 'semver';
import { z } from 'zod';
import { writeTree } from '../../../bundle/disk.ts';
import { changedPaths, fileOf, readText, readTextIfAny, type Tree } from '../../../bundle/tree.ts';
import { formatJson, tryParseJson } from '../../../core/json.ts';
import { type ExecutionOptions, step } from '../../../core/options.ts';
import type { Build } from '../../../ecosystem/authoring.ts';
import { readBuild } from '../../../ecosystem/node/archive.ts';
import { nodeAuthoring as authoring } from '../../../ecosystem/node/authoring.ts';
import { lockAndVendor } from '../../../ecosystem/node/lock.ts';
import { askedFor, isPackageName, specifierOf } from '../../../ecosystem/node/lockfile.ts';
import { runNpm } from '../../../ecosystem/node/npm.ts';
import { SYNTAX } from '../../../ecosystem/node/test-file.ts';
import { formatLiteral } from '../../../ecosystem/scenario-text.ts';
import { type Capture, wordsOf } from '../capture.ts';
import { importedBy } from './imported.ts';
import { carryInstalled } from './installed/carry.ts';
import { localPath, type Member, memberLinks, membersOf } from './node-members.ts';
import { NODE_LOCKS, type Versions, versionsOf } from './node-versions.ts';
import { changedVersions, type Packages, TEST_COMMENT } from './packages.ts';

const NO_BEARING =
  /^(?:(?:dev|peer|optional)?[dD]ependencies|version|description|keywords|author|contributors|license|homepage|bugs|repository|files|engines)$/;

const ranges = z.record(z.string(), z.string()).optional();
const declaredSchema = z.object({ dependencies: ranges, devDependencies: ranges });

export const nodePackages: Packages = {
  authoring,
  programs: /^(?:node|nodejs|np[mx]|yarn|pnpm|tsx|ts-node|tsc|vitest|jest|mocha|ava|jasmine|eslint)$/,
  versionFiles: ['.nvmrc', '.node-version'],
  async lock(capture, _, options) {
    const wanted = await wantedBy(capture);
    const installed = capture.installedAt && (await carryInstalled(capture.installedAt, wanted.members, options));
    if (installed) return installed;
    if (wanted.members.length === 0) Object.assign(wanted.dependencies, await undeclared(capture, wanted.versions));
    return { files: await lock(wanted, options), links: memberLinks(wanted.members), notes: wanted.notes };
  },
  async relock(repro, before, after, folder, options) {
    const [old, wanted] = [await wantedBy({ files: before, folder }), await wantedBy({ files: after, folder })];
    const isLock = (path: string): boolean => NODE_LOCKS.includes(posix.basename(path));
    if (changedPaths(before, after).some(isLock) && movesVersions(old, wanted))
      return lock({ ...wanted, overrides: old.overrides }, options);
    // A package that the fix adds may be installed already.
    const held = await authoring.lockedVersions(repro);
    const changes = Object.entries(changedVersions(old.dependencies, wanted.dependencies)).filter(
      ([name, range]) => name in old.dependencies || !semver.satisfies(held[name] ?? '', range),
    );
    return changes.length > 0 ? authoring.relock(repro, Object.fromEntries(changes), options) : new Map();
  },
  movesVersions: async (before, after, folder) =>
    movesVersions(await wantedBy({ files: before, folder }), await wantedBy({ files: after, folder })),
  async stated(files, folder) {
    const { dependencies, versions, builds } = await wantedBy({ files, folder });
    return { direct: dependencies, pins: versions.pins, hasArchives: builds.length > 0 };
  },
  async withTestPackages(scenario, after, tests) {
    const imported = await importedBy(tests, authoring);
    const result = new Map(scenario);
    for (const path of changedPaths(scenario, after).filter((each) => posix.basename(each) === 'package.json')) {
      const read = async (tree: Tree): Promise<z.infer<typeof declaredSchema> | undefined> =>
        tryParseJson(await readTextIfAny(tree, path), declaredSchema);
      const [old, now] = [await read(scenario), await read(after)];
      const known = { ...old?.dependencies, ...old?.devDependencies };
      const added = Object.entries(now?.devDependencies ?? {}).filter(
        ([name]) => imported.includes(name) && !Object.hasOwn(known, name),
      );
      if (!old || added.length === 0) continue;
      // From the text, so that the keys keep their order.
      const manifest = JSON.parse(await readText(scenario, path));
      const devDependencies = { ...old.devDependencies, ...Object.fromEntries(added) };
      result.set(path, fileOf(formatJson({ ...manifest, devDependencies })));
    }
    return result;
  },
  async installBefore(before, after, folder, dir, options) {
    const [old, now] = [await wantedBy({ files: before, folder }), await wantedBy({ files: after, folder })];
    if (!movesVersions(old, now)) return undefined;
    step(options, 'Installing the packages from before the fix');
    await writeTree(await lock(old, options), dir);
    await runNpm(['ci', '--ignore-scripts', '--cache', join(dir, 'cache')], dir, { ...options, offline: true });
    return join(dir, 'node_modules');
  },
  settingsIn(_, text) {
    const manifest = tryParseJson(text, z.record(z.string(), z.unknown()));
    return manifest ? JSON.stringify(Object.entries(manifest).filter(([key]) => !NO_BEARING.test(key))) : text;
  },
  renderTest: (fields) =>
    [
      `// ${TEST_COMMENT}`,
      "import { command } from './harness/command.mjs';",
      '',
      'await command({',
      ...fields.map(([key, value]) => `  ${key}: ${formatLiteral(value, SYNTAX, 1)},`),
      '});',
      '',
    ].join('\n'),
};

interface Wanted {
  members: Member[];
  versions: Versions;
  dependencies: Record<string, string>;
  overrides: Record<string, unknown>;
  builds: Build[];
  notes: string[];
}

/** The dependencies of all the project's packages as one list, at the versions of its lock. */
async function wantedBy({ files, folder }: Pick<Capture, 'files' | 'folder'>): Promise<Wanted> {
  const [members, versions] = [await membersOf(files, folder), await versionsOf(files, folder)];
  const wanted: Wanted = { members, versions, dependencies: {}, overrides: {}, builds: [], notes: [] };
  const links = memberLinks(members);
  for (const member of members) {
    for (const [name, specifier] of Object.entries(member.wants)) {
      if (Object.hasOwn(links, `node_modules/${name}`) || name === members.find((each) => !each.folder)?.manifest.name)
        continue;
      const archive = files.get(localPath(member.folder, specifier) ?? '');
      const build = archive && (await readBuild(`${name}.tgz`, archive));
      const asked = askedFor(name, specifier);
      const range = build?.version ?? (/^(?:catalog:|[a-z]+$)/.test(asked.range) ? '*' : asked.range);
      const taken = Object.hasOwn(wanted.dependencies, name) ? (wanted.dependencies[name] as string) : undefined;
      if (!isPackageName(name) || semver.validRange(range) === null) {
        wanted.notes.push(
          `${name} is left out: it is not installed, not a registry package, and not a part of the project.`,
        );
      } else if (taken === undefined) {
        const pinned = versions.pins.get(asked.name)?.find((each) => range === '*' || semver.satisfies(each, range));
        const version = build?.version ?? pinned ?? (range || '*');
        wanted.dependencies[name] = specifierOf(name, { name: asked.name, version });
        if (build) wanted.builds.push(build);
      } else if (range !== '*' && !semver.intersects(askedFor(name, taken).range, range)) {
        wanted.notes.push(
          `${member.folder}package.json asks for ${name}@${range}, and the bundle's one copy is ${taken}.`,
        );
      }
    }
  }
  wanted.overrides = overridesOf(wanted);
  return wanted;
}

/** A package that is added or removed moves none. */
function movesVersions(old: Wanted, now: Wanted): boolean {
  const versions = ({ versions, dependencies }: Wanted): Map<string, string> =>
    new Map([...versions.pins, ...Object.entries(dependencies)].map(([name, each]) => [name, String(each)]));
  const later = versions(now);
  return [...versions(old)].some(([name, version]) => (later.get(name) ?? version) !== version);
}

/** npm refuses a rule for a direct dependency, and knows `$name` only beside the manifest that had it. */
function overridesOf({ members, dependencies, versions }: Wanted): Wanted['overrides'] {
  const own = members.flatMap(({ manifest }) => Object.entries(manifest.overrides));
  const kept = own.filter(([name, rule]) => typeof rule !== 'string' || !Object.hasOwn(dependencies, name));
  return JSON.parse(JSON.stringify({ ...versions.peers, ...Object.fromEntries(kept) }), (_, rule) =>
    typeof rule === 'string' && rule.startsWith('$') ? dependencies[rule.slice(1)] : rule,
  );
}

function lock({ dependencies, overrides, builds, versions }: Wanted, options: ExecutionOptions): Promise<Tree> {
  const manifest = {
    name: 'repro',
    private: true,
    dependencies,
    ...(Object.keys(overrides).length > 0 && { overrides }),
  };
  const { from, pins } = versions;
  const isOverridden = (name: string): boolean => typeof overrides[name] === 'string';
  const others = new Map([...pins].filter(([name]) => !isOverridden(name)));
  return lockAndVendor(manifest, { ...options, builds, ...(from ? { from } : { pins: others }) });
}

/** With no package.json, what the code imports and what the command starts. */
async function undeclared({ files, command }: Capture, { pins }: Versions): Promise<Record<string, string>> {
  const tools = wordsOf(command).filter((word) => /^(?:tsx|ts-node|tsc|vitest|jest|mocha|ava|jasmine)$/.test(word));
  const imported = await importedBy(files, authoring);
  const names = [...imported, ...tools.map((tool) => (tool === 'tsc' ? 'typescript' : tool))];
  return Object.fromEntries(names.filter(isPackageName).map((name) => [name, pins.get(name)?.[0] ?? '*']));
}
