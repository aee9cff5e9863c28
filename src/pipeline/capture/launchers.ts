import { posix } from 'node:path';
import { z } from 'zod';
import { readText } from '../../bundle/tree.ts';
import { tryParseJson } from '../../core/json.ts';
import { isRunnerSettings } from '../../core/test-files.ts';
import { APP_ROOT } from '../../signature/command/failures.ts';
import { type Capture, commandLine, foldersUp, nearestFile, wordsOf } from './capture.ts';

const STARTS_A_FILE = /^(?:node|tsx|ts-node|(?:ba|da|z)?sh|python[\d.]*|perl|ruby|php)$/;
const LOADS_A_FILE = /^(?:-[rc]|--(?:require|import|loader|config|file|setup\w*|(?:test-)?reporter))$/;
const SETUP =
  /\b(?:setupFiles\w*|global(?:Setup|Teardown)|testEnvironment|testRunner|reporters?|require)['"]?\s*:\s*(\[[^\]]{0,2000}\]|.{0,500})/g;
const scriptsSchema = z.object({ scripts: z.record(z.string(), z.string()) });

/** The files that start the tests or set them up, whatever their names: a patch there could switch the tests off. */
export async function launchersOf(
  { files, command, folder }: Pick<Capture, 'files' | 'command' | 'folder'>,
  ranTests: boolean,
): Promise<Set<string>> {
  const found = new Set<string>();
  const folders = foldersUp(folder);
  const add = (word: string, from: string[]): void => {
    const paths = from.map((above) => posix.relative(APP_ROOT, posix.resolve(APP_ROOT, above, word)));
    for (const path of paths) if (files.has(path)) found.add(path);
  };
  if (ranTests || /\bmake\b.*\b(?:tests?|check)\b/.test(commandLine(command)))
    for (const name of ['Makefile', 'makefile', 'GNUmakefile']) add(name, folders);
  if (!ranTests) return found;

  const manifest = nearestFile(files, folder, ['package.json']);
  const scripts = (manifest && tryParseJson(await readText(files, manifest), scriptsSchema)?.scripts) || {};
  const lines = new Set([command]);
  for (const line of lines) {
    const parts = typeof line === 'string' ? line.split(/&&|[;|]/).map(wordsOf) : [wordsOf(line)];
    for (const words of parts) {
      for (const word of startedBy(words.flatMap((each) => each.split('=')))) add(word, folders);
      const called = words.some((word) => /^(?:npm|yarn|pnpm)$/.test(word)) ? words : [];
      for (const name of called.map((word) => (word === 't' ? 'test' : word)))
        if (Object.hasOwn(scripts, name)) lines.add(scripts[name] as string);
    }
  }
  for (const path of files.keys()) {
    if (!isRunnerSettings(path) && path !== manifest && !found.has(path)) continue;
    for (const [, value = ''] of (await readText(files, path)).matchAll(SETUP))
      for (const word of value.match(/[\w./-]+\.\w+/g) ?? []) add(word.replace(/^\//, ''), [posix.dirname(path)]);
  }
  return found;
}

/** The program, the script that an interpreter is given, and what its flags load. Not the files that it only reads. */
function startedBy(words: string[]): string[] {
  let awaitsScript = false;
  return words.filter((word, i) => {
    const isLoaded = LOADS_A_FILE.test(words[i - 1] ?? '');
    const isScript = awaitsScript && !isLoaded && !word.startsWith('-');
    awaitsScript = STARTS_A_FILE.test(posix.basename(word)) || (awaitsScript && !isScript);
    return i === 0 || isLoaded || isScript;
  });
}
