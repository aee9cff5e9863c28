import { posix } from 'node:path';
import type { Tree } from '../../../bundle/tree.ts';
import { readText } from '../../../bundle/tree.ts';
import { nodeAuthoring } from '../../../ecosystem/node/authoring.ts';
import { pythonAuthoring } from '../../../ecosystem/python/authoring.ts';
import { importsOf } from '../../../ecosystem/python/imports.ts';
import { canonicalName, distributionOf } from '../../../ecosystem/python/names.ts';
import { isStdlib } from '../../../ecosystem/python/stdlib.ts';
import { tokenize } from '../../../ecosystem/python/tokens.ts';
import { foldersUp } from '../../capture/capture.ts';

export const SOURCE = /\.(?:[cm]?[jt]sx?|py)$/;
const ENDINGS = ['.js', '.ts', '.tsx', '.jsx', '.mjs', '.cjs', '.json', '/index.js', '/index.ts', '/index.tsx'];
/** No project calls a module of its own by these names. */
const WELL_KNOWN =
  /^(?:_?pytest|hypothesis|numpy|pandas|scipy|matplotlib|requests|httpx|aiohttp|urllib3|flask|django|fastapi|starlette|pydantic|sqlalchemy|click|typer|rich|jinja2|boto3|openai|anthropic|stripe|typing-extensions|packaging|pytz|freezegun)$/;

/** Says that one of these files is needed, the likeliest first. */
export type Ask = (choices: string[], need: string, isSure?: boolean) => void;

interface Project {
  folder: string;
  files: Tree;
  lost: Map<string, string>;
  packages: Set<string>;
}

/** Asks for the project's own files that a source file imports. */
export async function importsIn(path: string, text: string, project: Project, ask: Ask): Promise<void> {
  try {
    if (path.endsWith('.py')) return await pythonImports(path, text, project, ask);
    for (const specifier of nodeAuthoring.readProgram(text, posix.extname(path)).localImports) {
      if (!specifier.startsWith('.')) continue;
      const target = posix.join(posix.dirname(path), specifier).replace(/\/$/, '');
      const exact = /\.\w+$/.test(target) ? [target, target.replace(/js(x?)$/, 'ts$1')] : [];
      ask([...exact, ...ENDINGS.map((ending) => posix.normalize(target + ending))], `${path} imports it`);
    }
  } catch (error) {
    // A file that does not parse may be the very bug.
    if (!(error instanceof SyntaxError)) throw error;
  }
}

async function pythonImports(path: string, text: string, project: Project, ask: Ask): Promise<void> {
  const paths = [...project.files.keys(), ...project.lost.keys()];
  const isModule = (target: string): boolean =>
    paths.some((each) => each === `${target}.py` || each.startsWith(`${target}/`));
  for (const { level, module, names, isOptional } of importsOf(tokenize(text))) {
    const [top = ''] = module.split('.');
    const beside = posix.dirname(path);
    // Tests often add a folder to the path themselves, so any folder may be the one.
    const elsewhere = paths.flatMap((each) =>
      `/${each}`.includes(`/${top}/`) || `/${each}`.endsWith(`/${top}.py`)
        ? [each.slice(0, `/${each}`.lastIndexOf(`/${top}`))]
        : [],
    );
    const homes =
      level > 0
        ? [posix.join(beside, '../'.repeat(level - 1))]
        : [project.folder, ...foldersUp(beside), ...(isStdlib(top) ? [] : elsewhere)];
    const home =
      level > 0
        ? homes[0]
        : homes.find((each) => isModule(posix.join(each, top)) && posix.join(each, `${top}.py`) !== path);
    if (home === undefined && (isStdlib(top) || (await isPackage(module, project)))) continue;
    const target = posix.join(home ?? project.folder, module.replaceAll('.', '/'), '.').replace(/\/$/, '');
    const need = `${path} imports ${home === undefined ? `${top}, which no manifest names as a package` : 'it'}`;
    const forms = (each: string): string[] => [`${each}.py`, posix.join(each, '__init__.py')];
    const inner = names.map((name) => posix.join(target, name)).filter(isModule);
    for (const each of inner) ask(forms(each), need, false);
    const isFolder = paths.some((each) => each.startsWith(`${target}/`));
    const isWhole = names.length > 0 && inner.length === names.length;
    ask(
      isFolder ? forms(target).reverse() : forms(target),
      need,
      !isOptional && !isWhole && !(isFolder && names.length === 0),
    );
  }
}

/** A name that nothing vouches for is not fetched: an index has strangers' packages by the names of people's modules. */
async function isPackage(module: string, { files, packages }: Project): Promise<boolean> {
  const [name, top] = [distributionOf(module), canonicalName(module.split('.')[0] as string)];
  if (name !== top || WELL_KNOWN.test(name) || [...packages].some((each) => canonicalName(each) === name)) return true;
  for (const path of files.keys()) {
    if (!pythonAuthoring.manifestName.test(posix.basename(path))) continue;
    const declared = (await readText(files, path)).replace(/^name *=.*/gm, '').match(/[\w.-]+/g) ?? [];
    if (declared.some((each) => canonicalName(each) === name)) return true;
  }
  return false;
}
