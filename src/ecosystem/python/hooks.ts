import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import type { Tree } from '../../bundle/tree.ts';
import { isStdlib } from './stdlib.ts';
import { installedFiles, topLevelOf, vendoredWheels } from './wheel.ts';

export const TEST_FILE = 'failing_test.py';

const LOADED_UNASKED = /^((conftest|sitecustomize|usercustomize)(\.py)?|.*\.pth)$/;
const SETTINGS =
  /^(\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|setup\.(py|cfg)|pyproject\.toml|pyvenv\.cfg|pip\.(conf|ini)|\.coveragerc|\.pdbrc|\.python-version)$/;
const INSTALLED = /^((site|dist)-packages|__pypackages__|.*\.(dist-info|egg-info|egg|egg-link))$/;
const COMPILED = /^__pycache__$|\.(py[cod]|so)$/;

/** Why a patch may not touch this path under `app/`. */
export function hookReason(appPath: string, repro: Tree): string | undefined {
  const parts = appPath.toLowerCase().split('/');
  if (parts.some((part) => LOADED_UNASKED.test(part))) return 'Python or pytest would run it unasked';
  if (SETTINGS.test(parts.at(-1) as string)) return 'Python, pip or a test runner would load it as settings';
  if (parts.some((part) => INSTALLED.test(part))) return 'it would pass for an installed package';
  if (parts.some((part) => COMPILED.test(part))) return 'Python would load it in place of source that can be read';
  if (!appPath.endsWith('.py') || repro.has(`app/${appPath}`)) return undefined;
  for (const root of importRoots(repro).filter((folder) => `app/${appPath}`.startsWith(folder))) {
    const path = `app/${appPath}`.slice(root.length);
    const name = topLevelOf(path);
    // A folder hides another module only once it has an __init__.py.
    if (path !== `${name}.py` && path !== `${name}/__init__.py`) continue;
    if (isStdlib(name)) return `it would shadow ${name} of the standard library`;
    const owner = vendoredWheels(repro).find((wheel) =>
      installedFiles(wheel).some((file) => topLevelOf(file) === name),
    );
    if (owner) return `it would shadow the dependency ${owner.name}`;
  }
  return undefined;
}

/** The folders that come before the standard library on Python's path: the app's, and its entry's. */
function importRoots(repro: Tree): string[] {
  const content = repro.get(TEST_FILE)?.content ?? Buffer.alloc(0);
  const test = (typeof content === 'string' ? readFileSync(content) : content).toString();
  const entries = [...repro.keys()].filter((path) => path.startsWith('app/') && test.includes(path));
  return ['app/', ...entries.map((path) => `${posix.dirname(path)}/`)];
}
