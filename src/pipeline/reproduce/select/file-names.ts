import { isPlain } from '../../../bundle/disguise/plain-words.ts';
import { allWords, masked } from '../../../bundle/disguise/words.ts';
import { PATHS } from '../../../bundle/layout.ts';

/** What a ticket's files are called, whoever sent them. */
const USUAL =
  `ticket issue report mail email notes attachments customer snippet script log logs output stdout stderr stdin
  console debug crash trace traceback stack traffic capture recording network curl cassette cassettes nock sdk runtime
  versions package lock yarn pnpm poetry requirements freeze sentry events export case txt har yaml yml toml ndjson jsonl
  csv mjs cjs out err app main job worker prod production staging`.split(/\s+/);

/** Gives data in which each of these files has an x for any word of its name that may say whose it is. */
export function renaming(files: string[], shown: Set<string>): <T>(data: T) => T {
  const names = new Map<string, string>();
  for (const file of files.toSorted((a, b) => b.length - a.length)) {
    const plain = [...allWords([file])].filter((word) => isPlain(word) || shown.has(word));
    const name = masked(file, new Set([...USUAL, ...plain]));
    const isTaken = files.includes(name) || [...names.values()].includes(name);
    if (name !== file) names.set(file, isTaken ? `${names.size + 1}-${name}` : name);
  }
  // A name with no dot may also be a word of some sentence.
  const inText = (text: string): string =>
    [...names].reduce(
      (all, [old, name]) =>
        old.includes('.') || [old, PATHS.input + old].includes(all) ? all.replaceAll(old, () => name) : all,
      text,
    );
  return (data) => JSON.parse(JSON.stringify(data), (_, value) => (typeof value === 'string' ? inText(value) : value));
}
