import { posix } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { readText, type Tree } from '../../../bundle/tree.ts';
import { MB } from '../../../core/limits.ts';
import { isRunnerSettings, isTestFile } from '../../../core/test-files.ts';
import { foldersUp, wordsOf } from '../../capture/capture.ts';
import { absolute, isInside } from '../read/call.ts';
import { type Ask, importsIn, SOURCE } from './imports.ts';

const IN_TRACE =
  /File "([^"\n]{1,300})", line \d|(?<![^\s('])(?:file:\/\/)?([^\s():'"]{1,300}\.(?:[cm]?[jt]sx?|py)):\d/g;
const FOREIGN = /(?:^|\/)(?:node_modules|site-packages|\.?venv|lib\/python[\d.]+)\//;
const DATA = /(?<=["'`])[\w./-]*\w\.(?:json|jsonl|csv|tsv|txt|ya?ml|toml|ini|xml|html|sql|db|md)(?=["'`])/g;
const SAYS_ABSENT =
  /Cannot find|No module named|No such file|ENOENT|Failed to (?:load|resolve)|can't open file|Could not find|not found/i;

/** A command that failed, and what there is of its project. Paths are from the root. */
export interface Scene {
  root: string;
  folder: string;
  command: string;
  output: string;
  isTests: boolean;
  files: Tree;
  /** The files that cannot be rebuilt, each with the reason. */
  lost: Map<string, string>;
  unborn: Set<string>;
  /** Those that are known not to have been there. */
  absent: Set<string>;
  /** The Python packages that the agent's machine had. */
  packages: Set<string>;
}

export interface Lack {
  path: string;
  /** What needs it, as in "x.js imports it". */
  need: string;
  /** The command cannot fail as it did without it. */
  isSure: boolean;
}

/** The files that the command needs and that are not there, as far as its words, its traces and imports show. */
export async function lacksOf(scene: Scene): Promise<Lack[]> {
  const { root, folder, command, files, lost, unborn, absent } = scene;
  const output = stripVTControlCharacters(scene.output);
  const complaints = output
    .split('\n')
    .filter((line) => SAYS_ABSENT.test(line))
    .join('\n');
  const lacks = new Map<string, Lack>();
  const reached = new Set<string>();
  const ask: Ask = (choices, need, isSure = true) => {
    const found = choices.find((path) => files.has(path));
    const path = choices.find((each) => lost.has(each)) ?? choices[0];
    if (found) reached.add(found);
    if (found || !path || path.startsWith('..') || choices.some((each) => absent.has(each))) return;
    // Its absence may be the very failure.
    const name = posix.basename(path.replace(/\/__init__\.py$/, '')).replace(/\.\w+$/, '');
    const isTheFailure = complaints.split(/[^\w-]+/).includes(name);
    if (!isTheFailure && !lacks.get(path)?.isSure) lacks.set(path, { path, need, isSure });
  };
  const inProject = (given: string): string[] => {
    const path = absolute(posix.join(root, folder), given);
    return isInside(root, path) && !FOREIGN.test(path) ? [posix.relative(root, path)] : [];
  };

  const words = wordsOf(command);
  if (words.some((word) => /^(?:npm|yarn|pnpm)$/.test(word))) {
    const manifests = foldersUp(folder).map((above) => `${above}package.json`);
    ask(manifests, 'the command runs a script of it');
    const manifest = manifests.find((path) => files.has(path));
    const scripts = manifest ? [...(await readText(files, manifest)).matchAll(/"([\w:-]+)": *"(.*)"/g)] : [];
    words.push(...scripts.filter(([, name = '']) => words.includes(name)).flatMap(([, , line = '']) => wordsOf(line)));
  }
  const named = words
    .map((word) => word.replace(/::.*/, ''))
    .flatMap((word) => (/[*$=]/.test(word) ? [] : inProject(word)));
  for (const path of named)
    if (SOURCE.test(path) || lost.has(path))
      ask([path], 'the command names it', lost.has(path) || !scene.isTests || path.includes('/'));
  for (const [, quoted, bare] of output.replace(/^=+ warnings summary =+$[\s\S]*?^-- Docs.*/m, '').matchAll(IN_TRACE)) {
    const given = quoted ?? bare ?? '';
    // A runner may name a file from another folder than the command's.
    const known = [...files.keys(), ...lost.keys()].filter((path) => `/${path}`.endsWith(`/${given}`));
    if (SOURCE.test(given))
      ask([...inProject(given.replace(/%20/g, ' ')), ...known], "the failure's trace goes through it");
  }
  const all = [...files.keys(), ...lost.keys()].filter((path) => path.startsWith(folder) && !unborn.has(path));
  if (scene.isTests && !named.some((path) => SOURCE.test(path) && isTestFile(path)))
    for (const path of all) if (isTestFile(path) && SOURCE.test(path)) ask([path], 'it is one of the tests');
  for (const path of all) if (scene.isTests && isRunnerSettings(path)) ask([path], 'it sets up the tests');

  for (const path of reached) {
    if (!SOURCE.test(path) || (files.get(path)?.size ?? 0) > MB) continue;
    const text = await readText(files, path);
    await importsIn(path, text, scene, ask);
    for (const name of text.match(DATA) ?? []) {
      const same = [...files.keys(), ...lost.keys()].filter((each) => posix.basename(each) === posix.basename(name));
      const guess = posix.join(name.startsWith('.') ? posix.dirname(path) : folder, name);
      if (!name.startsWith('/')) ask([...same, guess], `${path} names it`, false);
    }
  }
  for (const path of lost.keys())
    if (!lacks.has(path) && !/\.(?:log|md|out)$/.test(path)) ask([path], 'the command may need it', false);
  return [...lacks.values()];
}
