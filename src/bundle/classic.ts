import type { Signature } from '../signature/failure.ts';
import { FORMAT_VERSION } from './format.ts';
import { PATHS } from './layout.ts';
import type { Manifest } from './manifest.ts';
import { readText, subtree, type Tree } from './tree.ts';

export const CLASSIC_TEST = `${PATHS.repro}failing_test.py`;

/** A bundle of the Python tool of the same name. One of ours that lost its `bundle.json` is not one. */
export function isClassic(tree: Tree): boolean {
  return !tree.has(PATHS.manifest) && tree.has(CLASSIC_TEST) && subtree(tree, PATHS.harness).size === 0;
}

/** What its `bundle.json` would say. */
export async function classicManifest(tree: Tree, signature: Signature | undefined): Promise<Manifest> {
  const find = async (path: string, pattern: RegExp): Promise<string | undefined> =>
    tree.has(path) ? pattern.exec(await readText(tree, path))?.[1] : undefined;
  return {
    format_version: FORMAT_VERSION,
    id: signature?.case_id || 'classic',
    title: '',
    language: 'python',
    runtime_version:
      (await find(`${PATHS.repro}.python-version`, /(\d+\.\d+)/)) ??
      (await find(PATHS.dockerfile, /\bpython:(\d+\.\d+)/)),
    // Its mock lives among the customer's code, and is part of the fixture.
    protected: [`${PATHS.app}mock_server.py`, `${PATHS.app}mock_server`],
    observe: 'file',
    control: false,
    limits: {},
  };
}
