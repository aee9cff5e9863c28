import { mkdtemp, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { readArchive } from '../../bundle/archive/read.ts';
import { snapshotTree } from '../../bundle/disk.ts';
import { withLease } from '../../bundle/lease.ts';
import { SUITE } from '../../bundle/suite.ts';
import { type CaseResult, caseResult } from '../../bundle/suite-report.ts';
import { filterTree, type Tree } from '../../bundle/tree.ts';
import { ContentError, usageError } from '../../core/errors.ts';
import { readGivenFile } from '../../core/given-file.ts';
import { notice } from '../../core/options.ts';
import { withScratch } from '../../core/scratch.ts';
import { decodeText, excerpt } from '../../core/text.ts';
import { addCase, lasting } from '../add.ts';
import { requireId, toId } from '../ids.ts';
import type { SuiteOptions } from '../options.ts';
import { hashCase, Suite } from '../store.ts';
import { readEntropyPack } from './entropy-loop.ts';
import { readFailpacks } from './failpack.ts';
import { CONFIG, convertFailtrace, failtraceName } from './failtrace.ts';
import type { StoredCase } from './peer.ts';
import { STORED_CHECKS } from './stored.ts';

export interface ImportOptions extends SuiteOptions {
  id?: string;
  force?: boolean;
}

type Found = StoredCase | { kind: 'failtrace'; name: string; files: Tree };

/** Everything is read before anything is added. A case that fails its own checks is added too, if it runs nothing. */
export function importCases(paths: string[], options: ImportOptions): Promise<CaseResult[]> {
  return withLease(options.suite, options, (leased) => importAll(paths, leased));
}

function importAll(paths: string[], options: ImportOptions): Promise<CaseResult[]> {
  return withScratch(async (scratch) => {
    const suite = await Suite.openOrNew(options.suite);
    const folder = (): Promise<string> => mkdtemp(join(scratch, 'part'));
    const found: Found[] = [];
    for (const path of paths) found.push(...(await readPeer(path, await folder(), options)));
    if (options.id !== undefined && found.length > 1)
      throw usageError(`--id names one case, and there are ${found.length}.`);
    const ids = found.map(({ name }) => requireId(options.id ?? toId(name)));
    await requireFree(suite, found, ids, options);
    const results: CaseResult[] = [];
    for (const [at, each] of found.entries()) {
      const id = ids[at] as string;
      results.push(
        await (each.kind === 'failtrace' ? convert(each.files, id, await folder(), options) : store(suite, each, id)),
      );
    }
    return results;
  });
}

async function readPeer(path: string, scratch: string, options: ImportOptions): Promise<Found[]> {
  try {
    const stats = await stat(path).catch(() => undefined);
    const root = stats?.isDirectory() ? path : stats?.isFile() && basename(path) === CONFIG && dirname(path);
    const files = root ? await snapshotTree(root, scratch) : stats?.isFile() && (await readArchive(path, scratch));
    if (!files) {
      const { name, bytes } = await readGivenFile('The file', path, options);
      if (/"case_results"/.test(decodeText(bytes)))
        throw usageError(
          `${path} is a report, not a pack.`,
          'Give it to `suite check` or `suite merge` as --baseline.',
        );
      return readEntropyPack(name, decodeText(bytes));
    }
    if (files.has(CONFIG)) return [{ kind: 'failtrace', name: await failtraceName(files), files }];
    const { cases, unpromoted } = await readFailpacks(files);
    for (const name of unpromoted) notice(options, `${name} is left out: it was never promoted, so it has no checks.`);
    if (cases.length === 0) throw new ContentError('It holds no golden failpack pack, and is no FailTrace bundle');
    for (const { kind, files } of cases) await STORED_CHECKS[kind](files);
    // That name is ours.
    return cases.map((each) => ({ ...each, files: filterTree(each.files, (name) => name !== SUITE.record) }));
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    throw usageError(
      `${path} cannot be imported. ${error.problems[0]}`,
      'A bundle of ours goes to `faultcase suite add`.',
    );
  }
}

async function requireFree(suite: Suite, found: Found[], ids: string[], { force }: ImportOptions): Promise<void> {
  const seen = new Set<string>();
  for (const [at, { kind, files }] of found.entries()) {
    const id = ids[at] as string;
    if (seen.has(id.toLowerCase()))
      throw usageError(`Two of the cases are called ${id}.`, 'Import them one by one, and rename the first.');
    seen.add(id.toLowerCase());
    const earlier = await suite.find(id);
    const isSame = kind !== 'failtrace' && earlier?.record?.sha256 === hashCase(kind, files);
    if (earlier && !isSame && !force)
      throw usageError(`The suite has a case ${earlier.id} already.`, 'Add --force to replace it, or rename it first.');
  }
}

async function store(suite: Suite, { kind, title, files }: StoredCase, id: string): Promise<CaseResult> {
  const facts = { ...lasting(await suite.find(id)), kind, title: excerpt(title, 200), expect: 'open' as const };
  const { record } = await suite.put(id, files, facts);
  return caseResult({ id, key: record.key, kind, title: record.title, ...(await STORED_CHECKS[kind](files)) });
}

async function convert(files: Tree, id: string, scratch: string, options: ImportOptions): Promise<CaseResult> {
  try {
    const { folder, trials } = await convertFailtrace(files, scratch, options);
    const { expect, reason } = await addCase(folder, {
      ...options,
      baseImage: undefined,
      id,
      trials,
      accept: options.force,
    });
    if (!expect) throw new ContentError(reason);
    const { key, kind, title } = (await (await Suite.open(options.suite)).get(id)).record;
    return caseResult({ id, key, kind, title, expect, status: 'passed', reason });
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    return caseResult({ id, status: 'failed', reason: `It was not added. ${error.problems[0]}` });
  }
}
