// The installed packages as a lock, whose every edge leads to the copy that the user's run had.
import semver from 'semver';
import { mergeTrees, type TreeFile, treeOf } from '../../../../bundle/tree.ts';
import { formatJson } from '../../../../core/json.ts';
import type { ExecutionOptions } from '../../../../core/options.ts';
import { someOf } from '../../../../core/text.ts';
import { packFiles } from '../../../../ecosystem/node/archive.ts';
import {
  archiveName,
  integrityOf,
  LOCK,
  type LockEntry,
  MANIFEST,
  specifierOf,
  VENDORED,
} from '../../../../ecosystem/node/lockfile.ts';
import { linkTo, type Member, memberLinks, programsOf } from '../node-members.ts';
import type { Locked } from '../packages.ts';
import { addArchives, specOf } from './archives.ts';
import { emptyPackage, type Graph, type Installed, rangesOf, readGraph } from './graph.ts';
import { layOut, type Placed, seenFrom } from './layout.ts';

/** Undefined where nothing is installed. */
export async function carryInstalled(
  root: string,
  members: Member[],
  options: ExecutionOptions,
): Promise<Locked | undefined> {
  const graph = readGraph(root, members);
  if (graph.packages.length === 0) return undefined;
  const packed = await addArchives(graph.packages, options);
  const ownLinks = memberLinks(members);
  const { top, holders } = await gathered(graph, ownLinks);
  const placed = layOut(top);

  const { dependencies } = edgesOf(top);
  const packages: Record<string, LockEntry> = { '': { name: 'repro', dependencies } };
  const vendor = new Map<string, TreeFile>();
  for (const each of placed.slice(1).sort((a, b) => (a.location < b.location ? -1 : 1))) {
    const { manifest, archive } = each.installed as Required<Installed>;
    const usual = archiveName({ name: manifest.name, entry: { version: manifest.version } });
    // Of two copies of one release, only one may be patched.
    const isTaken = (vendor.get(`vendor/${usual}`) ?? archive).sha256 !== archive.sha256;
    const filename = isTaken ? usual.replace(/\.tgz$/, `-${archive.sha256.slice(0, 12)}.tgz`) : usual;
    vendor.set(`vendor/${filename}`, archive);
    const integrity = await integrityOf(archive);
    packages[each.location] = { ...entryOf(each), resolved: VENDORED + filename, integrity };
  }
  const files = treeOf({
    [MANIFEST]: formatJson({ name: 'repro', private: true, dependencies }),
    [LOCK]: formatJson({ name: 'repro', lockfileVersion: 3, packages }),
  });
  const links = [...holders].flatMap(([folder, holder]) => linksOf(folder, placed[0]?.children.get(holder) as Placed));
  for (const [path, folder] of graph.ownLinks) {
    const atRoot = path.slice(path.lastIndexOf('node_modules/'));
    if (ownLinks[atRoot] !== linkTo(atRoot, folder)) links.push([path, linkTo(path, folder)]);
  }
  const note = `No registry has ${someOf([...new Set(packed.map(specOf))], 10)} as installed, so those files were packed, unscrubbed.`;
  return {
    files: mergeTrees(files, vendor),
    links: { ...ownLinks, ...Object.fromEntries(links) },
    notes: packed.length > 0 ? [note] : [],
  };
}

/**
 * A lock has no place outside node_modules. So what the workspaces need goes to its top, and a workspace that has
 * another copy than is there gets an empty package to hold its own. `holders` has their names, by folder.
 */
async function gathered(
  { members }: Graph,
  ownLinks: Record<string, string>,
): Promise<{ top: Installed; holders: Map<string, string> }> {
  const top = emptyPackage(members.get('')?.dir);
  const holders = new Map<string, string>();
  for (const [folder, member] of members) {
    const differs = ([name, each]: [string, Installed]): boolean =>
      Object.hasOwn(ownLinks, `node_modules/${name}`) || (top.needs.get(name) ?? each) !== each;
    if (![...member.needs].some(differs)) {
      for (const [name, each] of member.needs) top.needs.set(name, each);
      continue;
    }
    const identity = { name: `faultcase-workspace-${holders.size + 1}`, version: '0.0.0' };
    const archive = await packFiles(treeOf({ [MANIFEST]: formatJson(identity) }));
    top.needs.set(identity.name, { ...member, manifest: { ...member.manifest, ...identity }, archive });
    holders.set(folder, identity.name);
  }
  return { top, holders };
}

/** From a workspace's own node_modules to the copies that its holder has, and to their programs. */
function linksOf(folder: string, holder: Placed): [path: string, target: string][] {
  return [...holder.installed.needs.keys()].flatMap((name) => {
    const { location, installed } = seenFrom(holder, name) as Placed;
    if (location === `node_modules/${name}`) return [];
    const programs = Object.entries(programsOf(installed.manifest)).map(([each, path]) => [
      `.bin/${each}`,
      `${location}/${path}`,
    ]);
    return [[name, location], ...programs].map(([inside, target]): [string, string] => {
      const path = `${folder}node_modules/${inside}`;
      return [path, linkTo(path, target as string)];
    });
  });
}

function entryOf({ installed, location }: Placed): LockEntry {
  const { name, version, os, cpu } = installed.manifest;
  const bin = programsOf(installed.manifest);
  return {
    ...(!location.endsWith(`node_modules/${name}`) && { name }),
    version,
    ...(os && cpu && { optional: true, os, cpu }),
    ...(Object.keys(bin).length > 0 && { bin }),
    ...edgesOf(installed),
  };
}

/** A peer is a plain edge here, and a range that an override has broken gives way to the version. */
function edgesOf(from: Installed): Pick<LockEntry, 'dependencies' | 'optionalDependencies'> {
  const edges: Record<string, Record<string, string>> = {};
  const ranges = rangesOf(from);
  for (const [name, { manifest }] of [...from.needs].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const range = ranges[name] ?? '';
    const holds = range !== '' && name === manifest.name && semver.satisfies(manifest.version, range);
    const kind = Object.hasOwn(from.manifest.optionalDependencies, name) ? 'optionalDependencies' : 'dependencies';
    edges[kind] ??= {};
    edges[kind][name] = holds ? range : specifierOf(name, manifest);
  }
  return edges;
}
