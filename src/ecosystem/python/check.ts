import type { Tree } from '../../bundle/tree.ts';
import { LOCK, type Locked, readLock } from './lockfile.ts';
import { canonicalName, distributionOf } from './names.ts';
import { PLATFORMS, seriesOf } from './platforms.ts';
import { sameVersion } from './requirements.ts';
import { fits, installedFiles, metadataOf, topLevelOf, VENDOR, vendoredWheels, type Wheel } from './wheel.ts';

export const INSTALL_FOLDER = 'site-packages';

export async function lockProblems(repro: Tree): Promise<string[]> {
  const { entries, version } = await readLock(repro);
  const wheels = vendoredWheels(repro);
  const problems = entries.flatMap((entry) => {
    const where = `repro/${LOCK}: ${entry.name}==${entry.version}`;
    const own = wheelsOf(entry, wheels);
    if (own.length === 0) return [`${where}: its wheel is missing from repro/${VENDOR}`];
    const altered = own.filter(({ file }) => !entry.hashes.includes(file.sha256));
    return altered.map(({ filename }) => `${where}: repro/${VENDOR}${filename} has another hash`);
  });
  const paths = [...repro.keys()];
  if (paths.some((path) => path.startsWith(`${INSTALL_FOLDER}/`)))
    problems.push(`repro/${INSTALL_FOLDER}/: would be laid over the locked packages; remove it`);
  for (const page of paths.filter((path) => path.startsWith(VENDOR) && /\.html?(\.\w+)?$/i.test(path)))
    problems.push(`repro/${page}: pip would follow its links, and a bundle installs offline`);
  if (problems.length === 0 && (await platformsOf(repro)).length === 0)
    problems.push(`repro/${LOCK}: on no Linux platform do all of its wheels fit Python ${seriesOf(version)}`);
  return problems;
}

export async function pinProblems(before: Tree, after: Tree): Promise<string[]> {
  const [old, { entries }] = [(await readLock(before)).entries, await readLock(after)];
  const wheels = vendoredWheels(after);
  const problems: string[] = [];
  for (const entry of entries) {
    const where = `repro/${LOCK}: ${entry.name}`;
    const same = old.find(({ name, version }) => name === entry.name && sameVersion(version, entry.version));
    if (same && entry.hashes.some((hash) => !same.hashes.includes(hash)))
      problems.push(`${where}: its hashes change while the version stays ${entry.version}`);
    if (same) continue;
    const others = entries.filter((each) => each !== entry).flatMap((each) => wheelsOf(each, wheels));
    for (const wheel of wheelsOf(entry, wheels)) {
      const problem = wrongIdentity(wheel) ?? overwritten(wheel, others);
      if (problem) problems.push(`${where}: repro/${VENDOR}${wheel.filename} ${problem}`);
    }
  }
  return problems;
}

/** The platforms on which every locked package has a wheel. One that the code itself imports is needed on all. */
export async function platformsOf(repro: Tree): Promise<string[]> {
  const { entries, version } = await readLock(repro);
  const wheels = vendoredWheels(repro);
  const installsOn = (machine: string, entry: Locked): boolean =>
    entry.machine && entry.machine !== machine
      ? !entry.isDirect
      : wheelsOf(entry, wheels).some((wheel) => fits(wheel, seriesOf(version), machine));
  return PLATFORMS.filter(({ machine }) => entries.every((entry) => installsOn(machine, entry))).map(
    ({ name }) => name,
  );
}

export function wheelsOf({ name, version }: Locked, wheels: Wheel[]): Wheel[] {
  return wheels.filter((wheel) => wheel.name === name && sameVersion(wheel.version, version));
}

export function wrongIdentity(wheel: Wheel): string | undefined {
  const field = metadataOf(wheel);
  const [[name], [version = '']] = [field('Name'), field('Version')];
  if (name && canonicalName(name) === wheel.name && sameVersion(version, wheel.version)) return undefined;
  return `holds ${name ? `${name} ${version}` : 'no package'}, not ${wheel.name} ${wheel.version}`;
}

/** pip lets one wheel write over another's files, or put a package where the other has a module. */
function overwritten(wheel: Wheel, others: Wheel[]): string | undefined {
  for (const top of new Set(installedFiles(wheel).map(topLevelOf))) {
    const owner = others.find(({ name }) => name === distributionOf(top));
    if (!owner) continue;
    const theirs = new Set(installedFiles(owner));
    const replaces = (path: string): boolean =>
      topLevelOf(path) === top && (theirs.has(path) || theirs.has(`${path.replace(/\/__init__\.py$/, '')}.py`));
    const path = installedFiles(wheel).find(replaces);
    if (path) return `would replace ${path} of ${owner.name}`;
  }
  return undefined;
}
