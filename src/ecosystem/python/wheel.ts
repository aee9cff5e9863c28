import type { Tree, TreeFile } from '../../bundle/tree.ts';
import { readZip } from '../../bundle/zip.ts';
import type { Release } from '../authoring.ts';
import { canonicalName } from './names.ts';
import { OLDEST_GLIBC } from './platforms.ts';

export const VENDOR = 'vendor/';
const WHEEL_NAME = /^(\w[\w.]*)-(\d[\w.!+]*)(?:-\d\w*)?-([\w.]+)-([\w.]+)-([\w.]+)\.whl$/;

export interface Wheel {
  filename: string;
  name: string;
  version: string;
  pythons: string[];
  abis: string[];
  platforms: string[];
  file: TreeFile;
}

/** What a wheel's file name says, or undefined where it is not one. */
export function wheelOf(filename: string, file: TreeFile): Wheel | undefined {
  const [, name, version = '', ...tags] = WHEEL_NAME.exec(filename) ?? [];
  const [pythons = [], abis = [], platforms = []] = tags.map((each) => each.split('.'));
  return name ? { filename, name: canonicalName(name), version, pythons, abis, platforms, file } : undefined;
}

export function vendoredWheels(repro: Tree): Wheel[] {
  return [...repro].flatMap(
    ([path, file]) => (path.startsWith(VENDOR) && wheelOf(path.slice(VENDOR.length), file)) || [],
  );
}

export function isPure({ platforms }: Wheel): boolean {
  return platforms.includes('any');
}

export function fits(wheel: Wheel, series: string, machine: string): boolean {
  const minor = Number(series.split('.')[1]);
  const fitsPython = wheel.pythons.some((tag) => {
    const [, kind, built = '0'] = /^(py|cp)3(\d*)$/.exec(tag) ?? [];
    if (kind === 'py') return wheel.abis.includes('none') && Number(built) <= minor;
    const isSame = tag === `cp3${minor}` && wheel.abis.some((abi) => abi === 'none' || abi === tag);
    return isSame || (kind === 'cp' && wheel.abis.includes('abi3') && Number(built) <= minor);
  });
  return (
    fitsPython &&
    (isPure(wheel) || wheel.platforms.some((tag) => tag.startsWith('manylinux') && tag.endsWith(`_${machine}`)))
  );
}

/** The values of one field of the wheel's own metadata. */
export function metadataOf({ file }: Wheel): (field: string) => string[] {
  const found = [...(readZip(file) ?? [])].filter(([path]) => /^[^/]+\.dist-info\/METADATA$/.test(path));
  const text = found.length === 1 ? (found[0]?.[1]()?.toString() ?? '') : '';
  const lines = (text.split(/\r?\n\r?\n/, 1)[0] as string).split(/\r?\n/);
  return (field) =>
    lines.filter((line) => line.startsWith(`${field}:`)).map((line) => line.slice(field.length + 1).trim());
}

/** The files that it installs, by their paths from site-packages. */
export function installedFiles({ file }: Wheel): string[] {
  return installedPaths([...(readZip(file)?.keys() ?? [])]);
}

/** The same, from the names in its archive. */
export function installedPaths(names: string[]): string[] {
  const paths = names.map((path) => path.replace(/^[^/]+\.data\/(pure|plat)lib\//, ''));
  return paths.filter((path) => !/^[^/]+\.(dist-info|data)\/|\/$/.test(path));
}

/** The wheels of one release differ only in what is compiled, so any will do. */
export async function* filesOf(repro: Tree, { name, version }: Release): AsyncGenerator<[string, Buffer]> {
  const wheel = vendoredWheels(repro).find((each) => each.name === name && each.version === version);
  for (const [path, read] of (wheel && readZip(wheel.file)) ?? []) {
    const bytes = path.endsWith('/') ? undefined : read();
    if (bytes) yield [path, bytes];
  }
}

/** The name by which a file's top-level module or package is imported. */
export function topLevelOf(path: string): string {
  return path.split(/[./]/, 1)[0] as string;
}

/** The minor version of glibc 2 that these wheels need. */
export function glibcNeededBy(wheels: Wheel[]): number {
  const neededBy = ({ platforms }: Wheel): number =>
    Math.min(...platforms.map((tag) => Number(/^manylinux_2_(\d+)/.exec(tag)?.[1] ?? 0)));
  return Math.max(OLDEST_GLIBC, ...wheels.map(neededBy));
}
