// Which folder of a project is laid out as a bundle's `app/`. A folder is empty for the top, or ends in a slash.
import { posix } from 'node:path';
import { PATHS } from '../../bundle/layout.ts';
import { withOwnPatch } from '../../bundle/patch.ts';
import { type Ticket, ticketSchema } from '../../bundle/ticket.ts';
import { changedPaths, filterTree, readText, readTextIfAny, subtree, type Tree } from '../../bundle/tree.ts';
import { tryParseJson } from '../../core/json.ts';
import { MB } from '../../core/limits.ts';
import { customerCode } from '../../verify/author-guards.ts';
import type { Bundle } from '../../verify/inspect.ts';

/** A name such as index.js says little, so a file must also have this share of the lines. */
const LEAST_LIKENESS = 0.5;

export interface Listing {
  paths: Set<string>;
  read(path: string): Promise<string>;
}

/** The folders that have the bundle's code, by its names and its text, before the fix or after it. */
export async function foldersLike(bundle: Bundle, project: Listing): Promise<string[]> {
  const versions = await tellingCode(bundle);
  const names = [...(versions[0]?.keys() ?? [])];
  const named = [...project.paths].flatMap((path) =>
    names.filter((name) => `/${path}`.endsWith(`/${name}`)).map((name) => path.slice(0, -name.length)),
  );
  const log = (await ticketOf(bundle))?.failure.file;
  // A bundle, or the ticket that it was made from, may lie in the project.
  const isCopy = (folder: string): boolean =>
    folder.endsWith(PATHS.app) || (folder !== '' && log !== undefined && project.paths.has(folder + log));
  const alike: string[] = [];
  for (const folder of new Set(named.filter((each) => !isCopy(each)))) {
    const scores = await Promise.all(versions.map((code) => likeness(code, folder, project)));
    if (Math.max(...scores) >= LEAST_LIKENESS) alike.push(folder);
  }
  return alike.sort();
}

/** A file that the scenario runs and the folder lacks. */
export async function lackingIn(bundle: Bundle, has: (path: string) => boolean): Promise<string | undefined> {
  const code = [...(await projectCode(bundle)).keys()];
  const entry = (await scenarioField(bundle, 'entry'))?.replace(/^app\//, '');
  if (entry && code.includes(entry) && !has(entry)) return entry;
  return code.some(has) ? undefined : code[0];
}

/** What a ticket's scenario brings along and no project need have: its data, and our files that start its code. */
export async function suppliedFiles(bundle: Bundle): Promise<Tree> {
  const ticket = await ticketOf(bundle);
  const supplied = { ...ticket?.stand_ins, ...ticket?.data };
  return filterTree(subtree(bundle.tree, PATHS.app), (path) => Object.hasOwn(supplied, path));
}

/** A text that the test file hands to our harness. */
export async function scenarioField({ tree, ecosystem }: Bundle, name: string): Promise<string | undefined> {
  const path = PATHS.repro + ecosystem?.testFile;
  const test = (await readTextIfAny(tree, path)) ?? '';
  return new RegExp(String.raw`^(?: {2}| {4})${name} ?[:=] ?["']([^"'\\\n]*)["']`, 'm').exec(test)?.[1];
}

/** As people and `case.json` write it. */
export function folderName(folder: string): string {
  return folder.slice(0, -1) || '.';
}

export function folderNamed(name: string): string {
  return posix.join(name, '/').replace(/^\.?\/$/, '');
}

async function ticketOf({ tree }: Bundle): Promise<Ticket | undefined> {
  return tryParseJson(await readTextIfAny(tree, PATHS.ticket), ticketSchema);
}

async function projectCode(bundle: Bundle): Promise<Tree> {
  const supplied = await suppliedFiles(bundle);
  return filterTree(subtree(customerCode(bundle), PATHS.app), (path) => !supplied.has(path));
}

/** Packages of one repository have much in common, so the files that the fix changes count alone, where there are any. */
async function tellingCode(bundle: Bundle): Promise<Tree[]> {
  const code = await projectCode(bundle);
  // The verifier says what is wrong with a patch.
  const patched = subtree((await withOwnPatch(bundle.tree).catch(() => bundle)).tree, PATHS.app);
  const mended = changedPaths(code, patched).filter((path) => code.has(path));
  if (mended.length === 0) return [code];
  return [code, patched].map((tree) => filterTree(tree, (path) => mended.includes(path)));
}

async function likeness(code: Tree, folder: string, project: Listing): Promise<number> {
  let [found, all] = [0, 0];
  for (const [path, { size }] of code) {
    if (size > MB) continue;
    const lines = linesOf(await readText(code, path));
    const theirs = new Set(project.paths.has(folder + path) ? linesOf(await project.read(folder + path)) : []);
    found += lines.filter((line) => theirs.has(line)).length;
    all += lines.length;
  }
  return found / Math.max(all, 1);
}

/** Without what a formatter changes. */
function linesOf(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.replace(/[^\p{L}\p{N}]/gu, ''))
    .filter(Boolean);
}
