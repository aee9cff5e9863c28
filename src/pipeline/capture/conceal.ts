import { posix } from 'node:path';
import { changedPaths, fileOf, filterTree, mergeTrees, readBytes, type Tree } from '../../bundle/tree.ts';
import { editableText } from '../../core/lossless.ts';
import { isTestFile } from '../../core/test-files.ts';
import type { Scrubber } from '../../scrub/scrubber.ts';
import type { Exchange } from '../ticket/har.ts';
import { type Capture, commandLine } from './capture.ts';
import type { Packages } from './packages/packages.ts';
import { relocator } from './relocate.ts';
import { holdsSecrets, learnFiles, scrubFiles } from './secrets.ts';

export const OUTPUT_FILE = 'output.log';

const INDEX_OPTION = /^[ \t]*(?:-i|-f|--(?:extra-)?index-url|--find-links|--trusted-host)\b.*/gm;

/** A capture that is safe to share, and in which the project is at `/repro/app`. */
export interface Concealed {
  capture: Capture;
  /** The project after the fix, treated alike. */
  fixed?: Tree;
  /** The files that were left out, each with the reason. */
  dropped: string[];
}

export async function conceal(
  given: Capture,
  fixed: Tree | undefined,
  packages: Packages | undefined,
  scrubber: Scrubber,
): Promise<Concealed> {
  const { command, env = {}, output, failsWhen, expect, exchanges, inputs = {} } = given;
  const dropped = new Set<string>();
  const changed = new Set(fixed ? changedPaths(given.files, fixed) : []);
  const edits = filterTree(fixed ?? new Map(), (path) => changed.has(path));
  const place = relocator(given.roots ?? []);
  const assignments = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  for (const files of [given.files, edits]) await learnFiles(withoutLocks(files, packages), scrubber);
  for (const text of [
    ...(given.secrets ?? []),
    ...assignments,
    commandLine(command),
    output.stdout,
    output.stderr,
    ...Object.values(inputs),
  ])
    scrubber.learn(place(text));
  for (const exchange of exchanges ?? [])
    scrubber.learn(`${exchange.url}\n${headerLines(exchange)}\n${exchange.body ?? ''}`);

  const shareable = async (files: Tree): Promise<Tree> =>
    scrubFiles(await withoutAddresses(await withoutSecrets(withoutLocks(files, packages), dropped)), scrubber, dropped);
  const files = await shareable(given.files);
  const scrub = (file: string) => (text: string) => scrubber.scrub(place(text), { file });
  const quietly = (text: string): string => scrubber.conceal(place(text));
  const capture: Capture = {
    ...given,
    files,
    command: typeof command === 'string' ? scrub('the command')(command) : scrubWords(command, scrub('the command')),
    env: Object.fromEntries(assignments.map(scrub('the variables')).map((each) => each.split(/=(.*)/s, 2))),
    setup: given.setup?.map(scrub('the setup')),
    output: { ...output, stdout: scrub(OUTPUT_FILE)(output.stdout), stderr: scrub(OUTPUT_FILE)(output.stderr) },
    failsWhen: failsWhen && mapTexts(failsWhen, quietly),
    expect: expect && mapTexts(expect, quietly),
    exchanges: exchanges?.map((exchange) => scrubExchange(exchange, scrub('the recording'), scrubber)),
    title: given.title && quietly(given.title),
    inputs: Object.fromEntries(Object.entries(inputs).map(([name, text]) => [name, scrub(name)(text)])),
    inferred: given.inferred?.map(quietly),
  };
  const unchanged = filterTree(files, (path) => !changed.has(path));
  return { capture, fixed: fixed && mergeTrees(unchanged, await shareable(edits)), dropped: [...dropped] };
}

/** A flag gives its value away, so the words are scrubbed side by side. */
function scrubWords(words: string[], scrub: (text: string) => string): string[] {
  return words.map((word, i) => {
    const flag = /^--?[\w-]+$/.test(words[i - 1] ?? '') ? ` ${words[i - 1]} ` : '';
    return scrub(flag + word).slice(flag.length);
  });
}

function mapTexts<T>(value: T, change: (text: string) => string): T {
  return JSON.parse(JSON.stringify(value), (_, each) => (typeof each === 'string' ? change(each) : each));
}

function headerLines({ headers }: Exchange): string {
  return headers.map(([name, value]) => `${name}: ${value}`).join('\n');
}

function scrubExchange(exchange: Exchange, scrub: (text: string) => string, scrubber: Scrubber): Exchange {
  const { url, headers, body } = exchange;
  const read = body && editableText(body);
  const isSafe = body && !read && !scrubber.leakIn(body.toString('latin1'));
  return {
    ...exchange,
    url: new URL(url.origin + scrub(url.pathname + url.search)),
    headers: headers.map(([name, value]) => [name, scrub(`${name}: ${value}`).slice(name.length + 2)]),
    body: read ? read.encode(scrub(read.text)) : isSafe ? body : undefined,
  };
}

/** The bundle has a lock of its own, with no registry's address. A test's sample of one stays. */
function withoutLocks(files: Tree, packages: Packages | undefined): Tree {
  const isLock = (path: string): boolean =>
    path.endsWith('node_modules/.package-lock.json') ||
    (!isTestFile(path) && packages?.authoring.lockName.test(posix.basename(path)) === true);
  return filterTree(files, (path) => !isLock(path));
}

async function withoutSecrets(files: Tree, dropped: Set<string>): Promise<Tree> {
  const kept = new Map(files);
  for (const path of files.keys()) {
    if (!(await holdsSecrets(files, path))) continue;
    kept.delete(path);
    dropped.add(`${path} (made to hold secrets)`);
  }
  return kept;
}

async function withoutAddresses(files: Tree): Promise<Tree> {
  const kept = new Map(files);
  for (const path of files.keys()) {
    const isList = /(?:requirements|constraints)[^/]*(?:\/[^/]+)?\.(?:txt|in)$/.test(path) && !isTestFile(path);
    const read = isList ? editableText(await readBytes(files, path)) : undefined;
    if (read) kept.set(path, fileOf(read.encode(read.text.replace(INDEX_OPTION, '# An index was named here.'))));
  }
  return kept;
}
