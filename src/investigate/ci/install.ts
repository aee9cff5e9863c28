import { existsSync } from 'node:fs';
import { readdir, readFile, realpath } from 'node:fs/promises';
import { join, posix, resolve } from 'node:path';
import { PATHS } from '../../bundle/layout.ts';
import { SUITE } from '../../bundle/suite.ts';
import { writeAtomically } from '../../core/atomic.ts';
import { usageError } from '../../core/errors.ts';
import { findRepository } from '../../core/git.ts';
import { contains, pathFrom } from '../../core/paths.ts';
import { quoteForShell } from '../../core/shell.ts';
import { fillTemplate } from '../../core/templates.ts';
import { toLf } from '../../core/text.ts';
import { LOCK } from '../../ecosystem/python/lockfile.ts';
import { packOwnPackage } from './own-package.ts';

const GITLAB = '.gitlab-ci.yml';
const OWN_COPY = '.faultcase/faultcase.tgz';
const ACTION = /^\w[\w.-]*\/[\w./-]+@[\w./-]+$/;
const PYTHON_MANIFESTS = ['pyproject.toml', 'requirements.txt', 'setup.py', 'Pipfile'];
/** GitLab's job runs in Node's image, which has Python and no pip. */
const INSTALL_PIP = 'python3 -m pip --version || { apt-get update && apt-get install --yes python3-pip; }';

export interface CiRequest {
  /** Without it, that of the files which the repository has. */
  host?: 'github' | 'gitlab';
  /** What npm installs there, or an action as `OWNER/REPO@REF`. Without it, a copy of this faultcase. */
  from?: string;
  /** From the current folder. */
  suite: string;
  force?: boolean;
}

export interface CiChange {
  host: 'github' | 'gitlab';
  /** From the repository's root. */
  files: string[];
  /** A file of ours that the user's own `.gitlab-ci.yml` has yet to include. */
  to_include: string | null;
}

/** Adds a job that runs the suite on the current folder's code. It never edits a file of the user's. */
export async function installCi(request: CiRequest): Promise<CiChange> {
  const { root, prefix } = (await findRepository('.')) ?? { root: await realpath('.'), prefix: '' };
  const read = (path: string): Promise<string | undefined> =>
    readFile(join(root, path), 'utf8').then(toLf, () => undefined);
  const { host = existsSync(join(root, GITLAB)) ? 'gitlab' : 'github', from } = request;
  const isAction = from !== undefined && ACTION.test(from);
  if (isAction && host !== 'github') throw usageError(`--from ${from} is an action, which only GitHub runs.`);
  const inRepository = (flag: string, path: string, base: string): string => {
    if (!contains(root, resolve(root, prefix, path)))
      throw usageError(`${flag} ${path} is outside the repository, so CI cannot reach it.`);
    return pathFrom(resolve(root, base), resolve(root, prefix, path));
  };
  const [suite, folder] = [inRepository('--suite', request.suite, prefix), posix.join('.', prefix, '.')];
  const spec = from === undefined ? `./${OWN_COPY}` : existsSync(from) ? `./${inRepository('--from', from, '')}` : from;
  if (/\p{Cc}|\$\{\{|\$\[\[/u.test([suite, folder, spec].join()))
    throw usageError('A name holds a control character or an expression, which a job cannot carry.');
  const words = ['faultcase', 'suite', 'check', '--suite', suite, '--source', '.'].map(quoteForShell).join(' ');
  const values: Record<string, string> = {
    from: isAction ? spec : quoteForShell(spec),
    check: prefix ? `cd ${quoteForShell(`./${folder}`)} && ${words}` : words,
    pip: (await needsPip(request.suite)) ? `${INSTALL_PIP}\n      ` : '',
    folder: JSON.stringify(folder),
    suite: JSON.stringify(suite),
  };
  const job = fillTemplate(`ci/${host}${isAction ? '-action' : ''}.yml.in`, values);
  const theirs = await read(GITLAB);
  const isOursAlone = theirs === undefined || theirs === job;
  const path = host === 'github' ? '.github/workflows/faultcase.yml' : isOursAlone ? GITLAB : '.gitlab/faultcase.yml';
  if (existsSync(join(root, path)) && (await read(path)) !== job && !request.force)
    throw usageError(`${path} already exists, and differs.`, 'Add --force to replace it.');
  if (from === undefined) await writeAtomically(join(root, OWN_COPY), await packOwnPackage(), 0o644);
  await writeAtomically(join(root, path), job, 0o644);
  const isLoose = host === 'gitlab' && !isOursAlone && !theirs.includes(path);
  return { host, files: [path, ...(from === undefined ? [OWN_COPY] : [])], to_include: isLoose ? path : null };
}

/** To fetch the wheels of a case, or those of the project's own lock. */
async function needsPip(suite: string): Promise<boolean> {
  const cases = join(suite, SUITE.cases);
  const locks = (await readdir(cases).catch(() => [])).map((id) => join(cases, id, PATHS.repro, LOCK));
  return [...PYTHON_MANIFESTS, ...locks].some((path) => existsSync(path));
}
