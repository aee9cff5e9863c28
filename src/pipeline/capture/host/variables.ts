import { delimiter, join, sep } from 'node:path';
import type { Tree } from '../../../bundle/tree.ts';
import { inheritedVariables } from '../../../core/programs.ts';
import { ownPackages } from '../packages/python.ts';
import type { PythonEnvironment } from '../packages/python-environment.ts';

export interface Copied {
  root: string;
  copy: string;
  files: Tree;
  python?: PythonEnvironment;
}

/** A word or value with the project's paths turned into the copy's. */
export function inCopy(text: string, root: string, copy: string): string {
  return text === root ? copy : text.replaceAll(root + sep, () => copy + sep);
}

/** The user's variables and the `given` ones, for a command that must use the copy and leave the project alone. */
export async function variablesInCopy(
  { root, copy, files, python }: Copied,
  given: Record<string, string>,
): Promise<Record<string, string>> {
  const variables = { ...inheritedVariables(), ...given };
  // Inside a git hook, these would lead the command to the real repository.
  for (const name of ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE']) delete variables[name];
  // An editable install leads to the real tree.
  const own = python ? await ownPackages({ files, python, roots: [root] }) : [];
  const imports = [
    ...(variables.PYTHONPATH?.split(delimiter).map((path) => inCopy(path, root, copy)) ?? []),
    ...own.map((each) => join(copy, each.folder)),
  ];
  return Object.assign(
    variables,
    Object.fromEntries(Object.entries(given).map(([name, value]) => [name, inCopy(value, root, copy)])),
    { PYTHONDONTWRITEBYTECODE: '1', UV_NO_SYNC: '1' },
    python?.virtual && { VIRTUAL_ENV: python.virtual },
    imports.length > 0 && { PYTHONPATH: imports.join(delimiter) },
  );
}
