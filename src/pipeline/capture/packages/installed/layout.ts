// Puts the installed packages into one tree of plain folders, in which each finds the same copies as before.
import { join } from 'node:path';
import { ContentError } from '../../../../core/errors.ts';
import type { Installed } from './graph.ts';

/** Only packages that need other versions of each other in a ring nest this deep. */
const DEEPEST = 30;

export interface Placed {
  installed: Installed;
  /** Its key in a lock. */
  location: string;
  /** The root first, and itself last. */
  chain: Placed[];
  children: Map<string, Placed>;
}

/** The root, and then every place of a package. */
export function layOut(root: Installed): Placed[] {
  const all = [place(root, '', [])];
  for (const from of all) {
    if (from.chain.length > DEEPEST) throw new ContentError(`${from.installed.manifest.name} nests without end`);
    for (const [name, wanted] of from.installed.needs) {
      const parent = parentFor(from, name, wanted);
      if (!parent) continue;
      const child = place(wanted, `${parent.location}/node_modules/${name}`.replace(/^\//, ''), parent.chain);
      parent.children.set(name, child);
      all.push(child);
    }
  }
  return all;
}

export function seenFrom({ chain }: Placed, name: string): Placed | undefined {
  return chain.findLast(({ children }) => children.has(name))?.children.get(name);
}

/** Undefined where `from` already finds it. */
function parentFor(from: Placed, name: string, wanted: Installed): Placed | undefined {
  const seen = seenFrom(from, name);
  if (seen?.installed === wanted) return undefined;
  const free = from.chain.slice(seen ? seen.chain.length - 1 : 0);
  const asInstalled = free.findLast(({ installed: { dir } }) => dir && join(dir, 'node_modules', name) === wanted.dir);
  if (asInstalled) return asInstalled;
  // Any higher, it could hide that other copy from a package that has found it.
  if (seen) return from;
  return free.find((parent) => sharesPeers(parent, from, wanted)) ?? from;
}

/** A second copy of a peer, such as React, would be another object than the one that its user has. */
function sharesPeers(parent: Placed, from: Placed, { manifest, needs }: Installed): boolean {
  const placed = Object.keys(manifest.peerDependencies).filter((peer) => needs.has(peer) && seenFrom(from, peer));
  return placed.every((peer) => seenFrom(parent, peer)?.installed === needs.get(peer));
}

function place(installed: Installed, location: string, above: Placed[]): Placed {
  const placed: Placed = { installed, location, chain: [...above], children: new Map() };
  placed.chain.push(placed);
  return placed;
}
