import { type Listed, originOf } from './listed.ts';

// name@1.2.3(peer@1.0.0) since version 6, and /name/1.2.3_peer@1.0.0 before it.
const PACKAGE = /^ {2}['"]?\/?((?:@[\w.-]+\/)?[\w.-]+)(?:@([^\s('"]+?)|\/(\d[^\s_:'"]*))(?:[('"_]|:$|: )/;
const FIELD = /^( *)['"]?([^\s'":]+)['"]?:(?: ['"]?([^\s'"(]+))?/;
const LONGEST_KEY = 1000;
const DEPENDENCIES = /^(dev|optional)?dependencies$/i;

/** pnpm-lock.yaml, versions 5 to 9. Read by line, since a YAML parser takes seconds over a large one. */
export function readPnpmLock(file: string, text: string): Listed[] {
  if (!/^lockfileVersion: /m.test(text.slice(0, 500))) return [];
  const listed: Listed[] = [];
  const keys: string[] = [];
  for (const [i, line] of text.split('\n').entries()) {
    const add = (name: string, version: string, isTop: boolean): void => {
      listed.push({ name, version: version.replace(/_.*/, ''), isTop, origin: originOf(version), file, line: i + 1 });
    };
    const [, name, version, older] = (keys[0] === 'packages' && PACKAGE.exec(line.slice(0, LONGEST_KEY))) || [];
    if (name) add(name, version ?? older ?? '', false);
    const [, indent = '', key, value] = FIELD.exec(line) ?? [];
    if (!key || indent.length > 8) continue;
    keys.splice(indent.length / 2, keys.length, key);
    const [section = '', dependency, field = 'version'] = keys[0] === 'importers' ? keys.slice(2) : keys;
    if (value && dependency && field === 'version' && DEPENDENCIES.test(section)) add(dependency, value, true);
  }
  return listed;
}
