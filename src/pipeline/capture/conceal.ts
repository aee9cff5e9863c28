import { posix } from 'node:path';
import { changedPaths, fileOf, filterTree, mergeTrees, readBytes, type Tree } from '../../bundle/tree.ts';
import { mapTexts } from '../../core/json.ts';
import { editableText } from '../../core/lossless.ts';
import type { ScrubSettings } from '../../core/options.ts';
import { isTestFile } from '../../core/test-files.ts';
import { markOpaque } from '../../scrub/around.ts';
import { findInFiles, isCodeName, keepWhatIsIn, LARGEST_WHOLE } from '../../scrub/files.ts';
import { mayStayInFix } from '../../scrub/live.ts';
import type { Found } from '../../scrub/rule.ts';
import { Scrubber } from '../../scrub/scrubber.ts';
import { scrubWords } from '../../scrub/words.ts';
import type { Exchange } from '../ticket/har.ts';
import { type Capture, commandLine } from './capture.ts';
import { isManifest } from './fix.ts';
import type { Packages } from './packages/packages.ts';
import { relocator } from './relocate.ts';
import { type Credentials, credentialsIn, holdsSecrets, isTestData } from './secrets.ts';

export const OUTPUT_FILE = 'output.log';

// RFC 2606 sets these aside for examples, so they are nobody's.
const EXAMPLE_ADDRESS = /[@.](?:example\.(?:com|org|net)|example|test|invalid|localhost)$/i;
const TEST_CARD = /^(?:4242|4111|4000|4012|5555|5105|3782|6011[ -]?1111)/;

/** A capture in which the project is at `/repro/app`. It is safe to share unless a credential is `live`. */
export interface Concealed extends Credentials {
  capture: Capture;
  /** The project after the fix, treated alike. */
  fixed?: Tree;
  /** The files that were left out, each with the reason. */
  dropped: string[];
  scrubber: Scrubber;
}

/** The project's own files stay as they are. What they hold stays elsewhere too, or the bundle would print otherwise. */
export async function conceal(
  given: Capture,
  fixed: Tree | undefined,
  packages: Packages | undefined,
  settings: ScrubSettings | undefined,
): Promise<Concealed> {
  const dropped = new Set<string>();
  const changed = new Set(fixed ? changedPaths(given.files, fixed) : []);
  const isLooseData = (path: string): boolean =>
    given.untracked?.has(path) === true && !isCodeName(path) && !isTestData(path) && !isManifest(path, packages);
  const shareable = (files: Tree): Promise<Tree> => withoutSecrets(withoutLocks(files, packages), given, dropped);
  const before = await shareable(given.files);
  const edits = await shareable(filterTree(fixed ?? new Map(), (path) => changed.has(path)));
  const [data, editedData] = [await textsOf(before, isLooseData), await textsOf(edits, isLooseData)];
  const editedCode = await textsOf(edits, (path) => !isLooseData(path));
  const verbatim = filterTree(before, (path) => !data.has(path));

  const scrubber = await scrubberKnowing(given, before, settings);
  const credentials = await credentialsIn(verbatim, scrubber, settings);
  const texts = [...textsOfRun(given), ...data.values(), ...editedData.values()];
  for (const text of texts) scrubber.learn(text);
  const findings = [
    ...texts.flatMap((text) => [...scrubber.find(text)]),
    ...[...editedCode].flatMap(([path, text]) => [...scrubber.find(text, isCodeName(path))]),
  ];
  await keepWhatIsIn(verbatim, findings, scrubber);

  scrubber.spares = mayStayInFix;
  const code = await scrubFiles(edits, editedCode, scrubber);
  scrubber.spares = isExample;
  const files = await scrubFiles(before, data, scrubber);
  const unchanged = filterTree(files, (path) => !changed.has(path));
  return {
    ...credentials,
    capture: { ...scrubRun(given, scrubber), files },
    fixed: fixed && mergeTrees(unchanged, await scrubFiles(code, editedData, scrubber)),
    dropped: [...dropped],
    scrubber,
  };
}

/** It knows the user's own secrets, and not yet what the command printed, which may be a test's made-up token. */
async function scrubberKnowing(given: Capture, kept: Tree, settings: ScrubSettings | undefined): Promise<Scrubber> {
  const scrubber = new Scrubber(settings);
  scrubber.spares = isExample;
  const leftOut = new Map(filterTree(given.files, (path) => !kept.has(path)));
  for (const path of leftOut.keys()) if (!(await holdsSecrets(leftOut, path))) leftOut.delete(path);
  const texts = [...(await textsOf(leftOut, () => true)).values()].map(markOpaque);
  for (const text of [...texts, ...(given.secrets ?? [])]) scrubber.learn(text);
  // A tracked `.env.test` was read as one of the user's own.
  const forTests = filterTree(kept, (path) => isTestData(path) && /(?:^|\/)\.env/.test(path));
  for await (const { value, prefix, isKnown } of findInFiles(forTests, scrubber))
    if (isKnown && !prefix) scrubber.keep(value);
  return scrubber;
}

function isExample({ kind, value }: Found): boolean {
  return kind === 'email' ? EXAMPLE_ADDRESS.test(value) : kind === 'card_number' && TEST_CARD.test(value);
}

function textsOfRun({
  roots = [],
  command,
  env = {},
  setup = [],
  output,
  exchanges = [],
  inputs = {},
}: Capture): string[] {
  const traffic = exchanges.map(({ url, headers, body }) =>
    [url, ...headers.map(([name, value]) => `${name}: ${value}`), body ?? ''].join('\n'),
  );
  const own = [...assignmentsOf(env), commandLine(command), ...setup, output.stdout, output.stderr];
  return [...own, ...Object.values(inputs), ...traffic].map(relocator(roots));
}

function assignmentsOf(env: Record<string, string>): string[] {
  return Object.entries(env).map(([name, value]) => `${name}=${value}`);
}

function scrubRun(given: Capture, scrubber: Scrubber): Capture {
  const { command, env = {}, output, failsWhen, expect, exchanges, inputs = {} } = given;
  const place = relocator(given.roots ?? []);
  const scrub = (file: string) => (text: string) => scrubber.scrub(place(text), { file });
  const quietly = (text: string): string => scrubber.conceal(place(text));
  const assignments = assignmentsOf(env).map(scrub('the variables'));
  return {
    ...given,
    command: typeof command === 'string' ? scrub('the command')(command) : scrubWords(command, scrub('the command')),
    env: Object.fromEntries(assignments.map((each) => each.split(/=(.*)/s, 2))),
    setup: given.setup?.map(scrub('the setup')),
    output: { ...output, stdout: scrub(OUTPUT_FILE)(output.stdout), stderr: scrub(OUTPUT_FILE)(output.stderr) },
    failsWhen: failsWhen && mapTexts(failsWhen, quietly),
    expect: expect && mapTexts(expect, quietly),
    exchanges: exchanges?.map((exchange) => scrubExchange(exchange, scrub('the recording'), scrubber)),
    title: given.title && quietly(given.title),
    inputs: Object.fromEntries(Object.entries(inputs).map(([name, text]) => [name, scrub(name)(text)])),
    inferred: given.inferred?.map(quietly),
  };
}

function scrubExchange(exchange: Exchange, scrub: (text: string) => string, scrubber: Scrubber): Exchange {
  const { url, headers, body } = exchange;
  const read = body && editableText(body);
  const isSafe = body && !read && !scrubber.leakIn(body.toString('latin1'));
  return {
    ...exchange,
    // The host too, where it is an address, so that it is the one that the scrubbed variables name.
    url: new URL(`${url.protocol}//${scrub(url.host)}${scrub(url.pathname + url.search)}`),
    headers: headers.map(([name, value]) => [name, scrub(`${name}: ${value}`).slice(name.length + 2)]),
    body: read ? read.encode(scrub(read.text)) : isSafe ? body : undefined,
  };
}

/** Those of the chosen files that are text. */
async function textsOf(files: Tree, isChosen: (path: string) => boolean): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  for (const [path, { size }] of filterTree(files, isChosen)) {
    const read = size <= LARGEST_WHOLE ? editableText(await readBytes(files, path)) : undefined;
    if (read) texts.set(path, read.text);
  }
  return texts;
}

/** Only the secrets of `texts` change: encodings, line endings and modes stay. */
async function scrubFiles(files: Tree, texts: Map<string, string>, scrubber: Scrubber): Promise<Tree> {
  const scrubbed = new Map(files);
  for (const [path, text] of texts) {
    const changed = scrubber.scrub(text, { file: `repro/app/${path}`, isCode: isCodeName(path) });
    const bytes = changed !== text && editableText(await readBytes(files, path))?.encode(changed);
    if (bytes) scrubbed.set(path, fileOf(bytes, files.get(path)?.executable));
  }
  return scrubbed;
}

/** The bundle has a lock of its own, with no registry's address. A test's sample of one stays. */
function withoutLocks(files: Tree, packages: Packages | undefined): Tree {
  const isLock = (path: string): boolean =>
    path.endsWith('node_modules/.package-lock.json') ||
    (!isTestFile(path) && packages?.authoring.lockName.test(posix.basename(path)) === true);
  return filterTree(files, (path) => !isLock(path));
}

/** A key or a `.env` that git tracks among the tests was made for them, and stays. */
async function withoutSecrets(files: Tree, { untracked }: Capture, dropped: Set<string>): Promise<Tree> {
  const kept = new Map(files);
  for (const [path, { size }] of files) {
    const isTracked = untracked?.has(path) === false;
    const isSecret = !(isTracked && isTestData(path)) && (await holdsSecrets(files, path));
    const isTooLarge = untracked?.has(path) && size > LARGEST_WHOLE;
    if (!isSecret && !isTooLarge) continue;
    kept.delete(path);
    dropped.add(`${path} (${isSecret ? 'made to hold secrets' : 'too large to scrub'})`);
  }
  return kept;
}
