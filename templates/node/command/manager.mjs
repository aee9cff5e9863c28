// Stands in for yarn and pnpm, which the image lacks. It runs scripts and programs through npm.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

const FILTERS = ['-F', '--filter', 'workspace'];
const ALL = ['-r', '--recursive', 'workspaces', 'recursive'];

// The first word is the list of the project's packages, each by its folder.
const [list, ...words] = process.argv.slice(2);
const packages = JSON.parse(list);
const filters = [];
const flags = [];
let verb;
while (/^(-|(workspaces?|recursive|foreach|run|exec)$)/.test(words[0] ?? '')) {
  const [flag, value] = words.shift().split(/=(.*)/);
  if (['run', 'exec'].includes(flag)) verb = flag;
  else if (['-s', '--silent'].includes(flag)) flags.push('--silent');
  else if (ALL.includes(flag)) filters.push('');
  else if (FILTERS.includes(flag)) filters.push(value ?? words.shift());
  else if (['-C', '--dir', '--cwd'].includes(flag)) process.chdir(value ?? words.shift());
}
const [name = 'install', ...rest] = words;
const args = rest[0] === '--' ? rest.slice(1) : rest;
// The image has the packages already.
if (!verb && ['install', 'i'].includes(name)) process.exit(0);

for (const cwd of filters.length > 0 ? inOrder(chosen()) : [process.cwd()]) {
  const isScript = verb !== 'exec' && name in (manifestOf(cwd).scripts ?? {});
  if (!isScript && verb !== 'exec' && filters.length > 0 && chosen().length > 1) continue;
  const npm = isScript ? ['run', name, ...flags, '--', ...args] : ['exec', ...flags, '--', name, ...args];
  const { status } = spawnSync('npm', npm, { cwd, stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

/** By name or folder, with `*` for any text, `!` for all others, and `...` for what a package depends on. */
function chosen() {
  const matching = (filter) => {
    const text = filter.replace(/^!|[{}]|\^?\.\.\.$/g, '');
    const glob = text.startsWith('.') ? resolve(text) : text;
    const pattern = new RegExp(`^(@.*/)?${glob.replace(/[^\w*]/g, '\\$&').replace(/\*+/g, '.*')}$`);
    const found = packages.filter((folder) => pattern.test(folder) || pattern.test(manifestOf(folder).name));
    return filter.endsWith('...') ? inOrder(found, packages) : found;
  };
  const wanted = filters.filter((filter) => /^[^!]/.test(filter));
  const unwanted = filters.filter((filter) => filter.startsWith('!')).flatMap(matching);
  return (wanted.length > 0 ? wanted.flatMap(matching) : packages).filter((folder) => !unwanted.includes(folder));
}

/** Each after those of `among` that it depends on. */
function inOrder(folders, among = folders, seen = new Set()) {
  return folders.flatMap((folder) => {
    if (seen.has(folder)) return [];
    seen.add(folder);
    const { dependencies, devDependencies } = manifestOf(folder);
    const needed = among.filter((other) => manifestOf(other).name in { ...dependencies, ...devDependencies });
    return [...inOrder(needed, among, seen), folder];
  });
}

function manifestOf(folder) {
  const path = join(folder, 'package.json');
  if (existsSync(path)) return JSON.parse(readFileSync(path, 'utf8').replace(/^\ufeff/, ''));
  return dirname(folder) === folder ? {} : manifestOf(dirname(folder));
}
