import { readZip } from '../../bundle/zip.ts';
import { admits } from './specifiers.ts';
import type { Wheel } from './wheel.ts';

export const WITH_PKG_RESOURCES = '<81';
export const LAST_WITH_PKG_RESOURCES = `setuptools${WITH_PKG_RESOURCES}`;

// One that is the first line under `try` or `except` has another way.
const IMPORT = /(?<!^[ \t]*(?:try|except\b.*):.*\r?\n)^[ \t]*(?:import|from) pkg_resources\b/m;
// A package's imports are near its top, and a large one has thousands of modules further down.
const NEAR_THE_TOP = /^(?!.*\btests?\/)(?:[^/]+\/){0,2}[^/]+\.py$/;

/** Old packages import `pkg_resources` without asking for it, since every environment once had it. */
export function needsPkgResources(wheels: Wheel[]): boolean {
  const setuptools = wheels.find(({ name }) => name === 'setuptools');
  if (setuptools && admits(WITH_PKG_RESOURCES, setuptools.version)) return false;
  return wheels.some((wheel) => wheel !== setuptools && importsIt(wheel));
}

function importsIt({ file }: Wheel): boolean {
  return [...(readZip(file) ?? [])].some(([path, read]) => {
    const bytes = NEAR_THE_TOP.test(path) ? read() : undefined;
    return bytes?.includes('pkg_resources') && IMPORT.test(bytes.toString());
  });
}
