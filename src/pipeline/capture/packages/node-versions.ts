import { posix } from 'node:path';
import semver from 'semver';
import { readText, type Tree, treeOf } from '../../../bundle/tree.ts';
import { formatJson, tryParseJson } from '../../../core/json.ts';
import { LOCK, type Lock, lockSchema } from '../../../ecosystem/node/lockfile.ts';
import type { Listed } from '../../ticket/versions/listed.ts';
import { readNpmLock } from '../../ticket/versions/npm-lock.ts';
import { readPnpmLock } from '../../ticket/versions/pnpm-lock.ts';
import { readYarnLock } from '../../ticket/versions/yarn-lock.ts';
import { nearestFile } from '../capture.ts';

/** The last is npm's record of what it installed. */
export const NODE_LOCKS = [
  'npm-shrinkwrap.json',
  LOCK,
  'pnpm-lock.yaml',
  'yarn.lock',
  'node_modules/.package-lock.json',
];

/** What the project's own lock says. */
export interface Versions {
  /** By name, the one that the project's code gets first. */
  pins: Map<string, string[]>;
  /** An npm lock that can be taken over as it is. */
  from?: Tree;
  /** Rules that make npm accept the peers which that lock has against their ranges. */
  peers: Record<string, Record<string, string>>;
}

export async function versionsOf(files: Tree, folder: string | undefined): Promise<Versions> {
  const path = nearestFile(files, folder, NODE_LOCKS);
  if (!path) return { pins: new Map(), peers: {} };
  const text = (await readText(files, path)).replaceAll('\r\n', '\n');
  const listed = [readNpmLock, readPnpmLock, readYarnLock]
    .flatMap((read) => read(path, text))
    .filter(({ version, origin }) => semver.valid(version) && (!origin || origin === 'private_registry'));
  const rank = (a: Listed, b: Listed): number =>
    Number(b.isTop ?? false) - Number(a.isTop ?? false) || semver.rcompare(a.version, b.version);
  const pins = new Map<string, string[]>();
  for (const { name, version } of listed.sort(rank)) pins.set(name, [...new Set([...(pins.get(name) ?? []), version])]);
  const lock = path.endsWith('.json') ? tryParseJson(text, lockSchema) : undefined;
  const isWhole = lock && !posix.basename(path).startsWith('.') && isFromRegistryAlone(lock);
  return {
    pins,
    from: isWhole ? treeOf({ [LOCK]: formatJson(lock) }) : undefined,
    peers: lock ? brokenPeers(lock) : {},
  };
}

/** A lock that npm rebuilt from one machine's node_modules lacks the binaries of all others. */
function isFromRegistryAlone({ packages }: Lock): boolean {
  const names = new Set(Object.keys(packages).map((location) => location.split('node_modules/').at(-1)));
  return Object.entries(packages).every(
    ([location, { link, resolved = '', integrity, inBundle, optionalDependencies = {} }]) =>
      location === '' ||
      inBundle ||
      (!link &&
        integrity &&
        !/^(?:git|file:)/.test(resolved) &&
        Object.keys(Object(optionalDependencies)).every((name) => names.has(name) || !name.includes('linux'))),
  );
}

function brokenPeers({ packages }: Lock): Versions['peers'] {
  const rules: Versions['peers'] = {};
  for (const [location, { peerDependencies = {} }] of Object.entries(packages)) {
    const name = location.split('node_modules/').at(-1) as string;
    for (const [peer, range] of location === '' ? [] : Object.entries(Object(peerDependencies))) {
      const version = packages[`node_modules/${peer}`]?.version;
      const isTop = location === `node_modules/${name}`;
      const hasOwnCopy = Object.hasOwn(packages, `${location}/node_modules/${peer}`);
      if (isTop && !hasOwnCopy && version && !semver.satisfies(version, String(range)))
        rules[name] = { ...rules[name], [peer]: version };
    }
  }
  return rules;
}
