import { hostOf, type Listed, originOf, splitSpecifier, withPrivateMarked } from './listed.ts';

const YARN = /^(# yarn lockfile v1|__metadata:)$/m;

/** yarn.lock, of Yarn 1 and of later ones. */
export function readYarnLock(file: string, text: string): Listed[] {
  if (!YARN.test(text.slice(0, 500))) return [];
  const listed: Listed[] = [];
  let heading: string | undefined;
  for (const [i, line] of text.split('\n').entries()) {
    if (/^\S/.test(line)) heading = /^"?(@?[^@\s",]+@[^",]*?)"?(?:,|:$)/.exec(line)?.[1];
    const last = listed.at(-1);
    if (last && line.startsWith('  resolved "')) last.registry = hostOf(line.slice('  resolved "'.length));
    const version = heading && /^ {2}version:? "?([^"\s]+)/.exec(line)?.[1];
    if (!heading || !version) continue;
    const [alias, range] = splitSpecifier(heading);
    const name = /^npm:(@?[^@]+)@/.exec(range)?.[1] ?? alias;
    const origin = originOf(range);
    // A workspace's version is a placeholder.
    listed.push({ name, version: version.endsWith('-use.local') ? '' : version, origin, file, line: i + 1 });
  }
  return withPrivateMarked(listed, true);
}
