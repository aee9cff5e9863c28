import { hostOf, type Listed, type Origin, withPrivateMarked } from './listed.ts';

const ORIGINS = new Map<string, Origin>([
  ...['directory', 'file', 'path', 'editable', 'virtual'].map((kind): [string, Origin] => [kind, 'local']),
  ['git', 'git'],
  ['url', 'url'],
  // Poetry's word for any index but the default.
  ['legacy', 'private_registry'],
]);

/** poetry.lock, uv.lock and pdm.lock. */
export function readPythonLock(file: string, text: string): Listed[] {
  // A ticket may quote a few entries, and is still a ticket.
  const first = text
    .slice(0, 4000)
    .split('\n')
    .find((line) => !/^(#|$)/.test(line));
  if (!/^(\[\[package\]\]|\[metadata\]|version = \d+)$/.test(first ?? '')) return [];
  const listed: Listed[] = [];
  let table = '';
  for (const [i, line] of text.split('\n').entries()) {
    if (line.startsWith('[')) table = line.trim();
    if (line.startsWith('[[package]]')) listed.push({ name: '', version: '', file, line: i + 1 });
    const entry = listed.at(-1);
    const [, key, quoted, kind] = /^(\w+) = (?:"([^"]*)"|\{ ?(\w+))/.exec(line) ?? [];
    if (!entry || !key) continue;
    if (table === '[package.source]' && key === 'type') entry.origin = ORIGINS.get(quoted ?? '');
    if (table !== '[[package]]') continue;
    if (key === 'name') entry.name = quoted ?? '';
    else if (key === 'version') Object.assign(entry, { version: quoted ?? '', line: i + 1 });
    else if (key === 'source')
      Object.assign(entry, { origin: ORIGINS.get(kind ?? ''), registry: hostOf(line.split('"')[1] ?? '') });
  }
  return withPrivateMarked(listed, false);
}
