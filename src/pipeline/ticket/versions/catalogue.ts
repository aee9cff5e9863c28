import semver from 'semver';
import type { Authoring } from '../../../ecosystem/authoring.ts';
import type { Stated } from '../place.ts';
import type { Text } from '../texts.ts';
import { findRuntime, type Line, statementsOf } from '../versions.ts';
import { type Dated, findDate } from './date.ts';
import type { Listed, LockReader } from './listed.ts';
import { findSpecified, listingLines } from './listings.ts';
import { readNpmLock } from './npm-lock.ts';
import { readPnpmLock } from './pnpm-lock.ts';
import { readPythonLock } from './python-lock.ts';
import { readTraces } from './traces.ts';
import { readYarnLock } from './yarn-lock.ts';

const LOCKS: Record<string, LockReader[]> = {
  node: [readNpmLock, readYarnLock, readPnpmLock],
  python: [readPythonLock],
};

const RELEASE = /\b(?!node|c?python|version)[a-z][\w.-]{0,60}(?:@|==| v?)[~^]?\d+\.\d+\.\d/i;

/** What the inputs say about the versions in one language. */
export class Catalogue {
  readonly date: Dated | undefined;
  readonly runtime: Stated | undefined;
  /** The packages of the customer's locks, by name. Of several versions, the project's own is first, then the newest. */
  readonly locked: Map<string, Listed[]>;
  /** Whether any input gives the version of any package. */
  readonly namesAny: boolean;
  #authoring: Authoring;
  #lines: Line[];
  #traced: Map<string, Listed[]>;
  #foreign: Map<string, Listed[]>;
  #statements = new Map<string, Stated[]>();

  /** `scanned` are the lines of tickets and logs that may state a version, most trusted first. */
  constructor(authoring: Authoring, texts: Text[], scanned: Line[]) {
    // Mail and web forms add spaces to a lock, and change others.
    const tidied = texts.map(({ file, text }) => ({
      file,
      text: text.replaceAll('\u00a0', ' ').replace(/(?<![ \t])[ \t]+$/gm, ''),
    }));
    const read = (readers: LockReader[] = []): Listed[] =>
      tidied.flatMap(({ file, text }) => readers.flatMap((reader) => reader(file, text)));
    const { [authoring.ecosystem.language]: own, ...others } = LOCKS;
    const listed = read(own);
    // Read as lines, a lock would give the ranges that its packages ask of each other and of the runtime.
    const locks = new Set([...listed, ...read(Object.values(others).flat())].map(({ file }) => file));
    const rest = texts.filter(({ file }) => !locks.has(file));
    const listings = rest.flatMap(listingLines);
    const seen = new Set(scanned.map(({ file }) => file));
    const traces = rest.map(readTraces);
    const byName = (list: Listed[]): Map<string, Listed[]> => groupByName(list, authoring.packageName);

    this.#authoring = authoring;
    this.#lines = [
      ...listings.filter(({ file }) => !seen.has(file)),
      ...scanned.filter(({ file }) => !locks.has(file)),
    ];
    this.#traced = byName(traces.flatMap(({ packages }) => packages));
    this.#foreign = byName([...listed.filter(({ origin }) => origin), ...findSpecified(listings)]);
    this.locked = byName(listed.filter(({ version }) => authoring.isExact(version)).sort(ownThenNewest));
    this.namesAny = listed.length + listings.length > 0 || this.#lines.some(({ text }) => RELEASE.test(text));
    this.date = findDate(rest, this.#lines);
    const sent = traces.flatMap(({ runtimes }) => runtimes);
    this.runtime = findRuntime(authoring, this.#lines) ?? findRuntime(authoring, sent);
    this.#lines = this.#lines.concat(sent);
  }

  /** The lines that may state a version, most trusted first. Those of locks are not among them. */
  get lines(): Line[] {
    return this.#lines;
  }

  /** What the paths of a trace and User-Agent headers give a version for. */
  get tracedNames(): string[] {
    return [...this.#traced.keys()];
  }

  /** The lock's version; else an exact one from a listing or a sentence, or from a run; else a range. */
  versionOf(name: string): Stated | undefined {
    const stated = this.#statementsOf(name);
    const locked = this.#candidates(name);
    const agreed = locked.find(({ version }) => stated.some((each) => this.#authoring.admits(each.version, version)));
    return agreed ?? locked[0] ?? stated[0];
  }

  /** The statements that the package's version contradicts, one for each other version. */
  against(name: string): Stated[] {
    const { admits, isExact } = this.#authoring;
    const taken = this.versionOf(name)?.version;
    if (!taken || !isExact(taken)) return [];
    // A trace may well pass through a second copy that the lock lists.
    const copies = new Set((this.locked.get(name) ?? []).map(({ version }) => version));
    const traced = new Set<Stated>(this.#traced.get(name));
    const stated = this.#statementsOf(name).filter((each) => !(traced.has(each) && copies.has(each.version)));
    const candidates = this.#candidates(name);
    const isSettled = !candidates[0]?.isTop && stated.some(({ version }) => admits(version, taken));
    return distinct([...(isSettled ? [] : candidates), ...stated].filter(({ version }) => !admits(version, taken)));
  }

  againstRuntime(): Stated[] {
    const taken = `${this.runtime?.version}.`;
    // A manifest's `engines` is a wish, and not what ran.
    const lines = this.#lines.filter(({ text }) => !/^\s*"node":/.test(text));
    const stated = lines.flatMap((line) => findRuntime(this.#authoring, [line]) ?? []);
    return distinct(stated.filter(({ version }) => !taken.startsWith(`${version}.`) && !version.startsWith(taken)));
  }

  /** Where an input says that the package is not from the default registry. */
  foreign(name: string): Listed | undefined {
    return this.#foreign.get(name)?.[0];
  }

  #candidates(name: string): Listed[] {
    const all = this.locked.get(name) ?? [];
    return all[0]?.isTop ? all.filter(({ isTop }) => isTop) : all;
  }

  #statementsOf(name: string): Stated[] {
    const stated =
      this.#statements.get(name) ?? statementsOf(this.#authoring, this.#lines, name, this.#traced.get(name));
    this.#statements.set(name, stated);
    return stated;
  }
}

function groupByName(list: Listed[], nameOf: Authoring['packageName']): Map<string, Listed[]> {
  const groups = new Map<string, Listed[]>();
  for (const each of list) {
    const name = nameOf(each.name);
    if (name && !groups.get(name)?.push(each)) groups.set(name, [each]);
  }
  return groups;
}

function ownThenNewest(a: Listed, b: Listed): number {
  const [first, second] = [a, b].map(({ version }) => semver.coerce(version) ?? '0.0.0');
  return Number(b.isTop ?? false) - Number(a.isTop ?? false) || semver.rcompare(first as string, second as string);
}

function distinct(stated: Stated[]): Stated[] {
  return [...new Map(stated.toReversed().map((each) => [each.version, each])).values()].reverse();
}
