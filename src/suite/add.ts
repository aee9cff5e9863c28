import { randomBytes } from 'node:crypto';
import { basename, join, resolve } from 'node:path';
import { withUnpacked } from '../bundle/archive/open.ts';
import { readTree, snapshotTree, writeTree } from '../bundle/disk.ts';
import { PATHS } from '../bundle/layout.ts';
import { withLease } from '../bundle/lease.ts';
import { readManifest, readSignature } from '../bundle/read.ts';
import { type CaseRecord, type Expectation, suiteAround } from '../bundle/suite.ts';
import { filterTree, type Tree } from '../bundle/tree.ts';
import type { Verdict } from '../bundle/verdict.ts';
import { ContentError, infrastructureError, usageError } from '../core/errors.ts';
import { notice } from '../core/options.ts';
import { withScratch } from '../core/scratch.ts';
import { excerpt } from '../core/text.ts';
import { requireArchives } from '../ecosystem/restore.ts';
import type { Signature } from '../signature/failure.ts';
import { requireFolder, verifyBundle } from '../verify/verify.ts';
import { leftToRegistries } from './archives.ts';
import { History } from './history.ts';
import { findHome } from './home.ts';
import { requireId, toId } from './ids.ts';
import { reproduces } from './judge.ts';
import type { SuiteOptions } from './options.ts';
import { type Difference, signatureDifferences } from './signatures.ts';
import { type BrokenCase, type Case, hashCase, Suite } from './store.ts';

export interface AddOptions extends SuiteOptions {
  id?: string;
  expect?: Expectation;
  /** Replace a case of this id that has the same signature. */
  force?: boolean;
  /** Replace it even though the signature differs. */
  accept?: boolean;
  /** The project's folder that is laid out as `app/`. Without it, that is searched for. */
  source?: string;
  /** One match in this many runs is enough. */
  trials?: number;
}

export interface Added {
  id: string;
  outcome: 'added' | 'replaced' | 'unchanged' | 'not_verified' | 'signature_changed';
  reason: string;
  expect: Expectation | null;
  /** Where its code lives in the project, if that is known. */
  source?: string;
  /** Of the new signature from the accepted one. */
  differences: Difference[];
  verdict?: Verdict;
}

/** Verifies a copy of a bundle, and stores that very copy. */
export function addCase(source: string, options: AddOptions): Promise<Added> {
  return withLease(options.suite, options, (leased) => withUnpacked(source, leased, addFolder));
}

async function addFolder(source: string, options: AddOptions): Promise<Added> {
  await requireFolder(source);
  await requireArchives(source, options);
  const suite = await Suite.openOrNew(options.suite);
  const named = options.id ?? (suiteAround(source) && basename(resolve(source)));
  if (named !== undefined) requireId(named);
  return withScratch(async (scratch) => {
    try {
      const isKept = (path: string): boolean => !(options.reproOnly && path.startsWith('fix/'));
      const files = filterTree(await snapshotTree(source, scratch), isKept);
      const signature = await readSignature(files);
      const manifest = files.has(PATHS.manifest) ? await readManifest(files) : undefined;
      const id = named ?? toId(manifest?.id ?? (signature.case_id || basename(resolve(source))));
      const candidate = { id, files, signature, title: excerpt(manifest?.title ?? id, 200) };
      const added = await admit(suite, candidate, join(scratch, 'copy', id), options);
      const names = manifest?.private_packages?.map(({ name }) => name).join(', ');
      if (names && added.expect) notice(options, `The suite now holds ${names}, which may be private.`);
      return added;
    } catch (error) {
      if (!(error instanceof ContentError)) throw error;
      return refused(named ?? basename(resolve(source)), 'not_verified', error.problems[0] as string);
    }
  });
}

interface Candidate {
  id: string;
  title: string;
  files: Tree;
  signature: Signature;
}

async function admit(suite: Suite, candidate: Candidate, copy: string, options: AddOptions): Promise<Added> {
  const { id, title, files, signature } = candidate;
  const earlier = await suite.find(id);
  const accepted = earlier?.record?.signature;
  const differences = accepted ? signatureDifferences(accepted, signature) : [];
  if (differences.length > 0 && !options.accept)
    return { ...refused(id, 'signature_changed', `The signature is not the one that ${id} has.`), differences };
  const isSame = earlier?.record?.sha256 === hashCase('bundle', files);
  if (earlier && !isSame && !options.force && !options.accept)
    throw usageError(`The suite has a case ${earlier.id} already.`, 'Add --force to replace it, or give another --id.');

  const source = await findHome(files, earlier?.record?.source, options);
  await writeTree(files, copy);
  const { trials, runner = 'auto' } = options;
  const verdict = await verifyBundle(copy, { ...options, runner, runs: trials ?? options.runs, reproOnly: false });
  if (verdict.error) throw infrastructureError(verdict.error.message, verdict.error.hint);
  const isFixed = verdict.result === 'VERIFIED';
  if (!isFixed && !reproduces(verdict, trials))
    return { ...refused(id, 'not_verified', `${verdict.result}: ${verdict.reason}`), verdict };
  const expect = expectationFor(isFixed, earlier, options.expect);
  const facts = { ...lasting(earlier), kind: 'bundle' as const, title, expect, signature, source, trials };
  const verified = await readTree(copy);
  const { record } = await suite.put(id, verified, facts, await leftToRegistries(suite, verified, options));
  // A bundle that is only stored again says nothing new about today's code.
  if (!earlier?.record || (earlier.record.expect === 'open' && expect !== 'open')) {
    const history = await History.read(suite.root, options.history);
    const bug = expect === 'open' ? 'present' : 'absent';
    await history.record({ key: record.key, id, bug, expect, on: 'the bundle, when it was added' });
  }
  await noteTwins(suite, id, signature, options);
  const isUnchanged = isSame && earlier.record?.expect === expect && earlier.record.source === source;
  const outcome = !earlier ? 'added' : isUnchanged ? 'unchanged' : 'replaced';
  return { id, outcome, reason: verdict.reason, expect, source, differences, verdict };
}

/** What a case keeps when it is replaced. */
export function lasting(earlier: Case | BrokenCase | undefined): Pick<CaseRecord, 'key' | 'added'> {
  const { key = randomBytes(8).toString('hex'), added = new Date().toISOString().slice(0, 10) } = earlier?.record ?? {};
  return { key, added };
}

function expectationFor(isFixed: boolean, earlier: Case | BrokenCase | undefined, given?: Expectation): Expectation {
  if (given === 'patched' && !isFixed)
    throw usageError('--expect patched needs a bundle with a patch.', 'Add one with `faultcase run --resume --patch`.');
  if (!given && !isFixed && earlier?.record?.expect === 'patched')
    throw usageError(
      `${earlier.id} has a verified fix, and this bundle has none.`,
      'To drop the fix, add --expect open.',
    );
  return given ?? (earlier?.record?.expect === 'unpatched' ? 'unpatched' : isFixed ? 'patched' : 'open');
}

async function noteTwins(suite: Suite, id: string, signature: Signature, options: AddOptions): Promise<void> {
  const twin = (await suite.cases()).find(
    ({ id: other, record }) =>
      other !== id && record?.signature && signatureDifferences(record.signature, signature).length === 0,
  );
  if (twin) notice(options, `${twin.id} has the same signature.`);
}

function refused(id: string, outcome: Added['outcome'], reason: string): Added {
  return { id, outcome, reason, expect: null, differences: [] };
}
