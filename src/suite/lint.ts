import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { readTree } from '../bundle/disk.ts';
import { readSignature } from '../bundle/read.ts';
import { wholeFile } from '../bundle/shared-archives.ts';
import { type CaseRecord, SUITE } from '../bundle/suite.ts';
import type { Tree } from '../bundle/tree.ts';
import { findRepository, gitList } from '../core/git.ts';
import { plural } from '../core/text.ts';
import { requireArchives } from '../ecosystem/restore.ts';
import { Findings } from '../verify/findings.ts';
import { inspectFix } from '../verify/fix.ts';
import { inspectBundle } from '../verify/inspect.ts';
import { History } from './history.ts';
import { isId } from './ids.ts';
import { STORED_CHECKS } from './import/stored.ts';
import type { SuiteOptions } from './options.ts';
import { signatureDifferences } from './signatures.ts';
import { type BrokenCase, type Case, hashCase, Suite } from './store.ts';

export interface Finding {
  level: 'error' | 'warning';
  /** Null for the suite as a whole. */
  id: string | null;
  message: string;
}

/** All that can be found wrong with a suite without running anything. */
export async function lintSuite(options: SuiteOptions): Promise<{ cases: number; findings: Finding[] }> {
  const suite = await Suite.open(options.suite);
  const cases = await suite.cases();
  await requireArchives(
    cases.map(({ folder }) => folder),
    options,
  );
  const findings: Finding[] = [];
  for (const each of cases) {
    options.signal?.throwIfAborted();
    for (const message of await problemsOf(each)) findings.push({ level: 'error', id: each.id, message });
  }
  findings.push(...twinsAmong(cases));
  for (const message of await warningsOf(suite, cases, options)) findings.push({ level: 'warning', id: null, message });
  return { cases: cases.length, findings };
}

/** How a case's files differ from those that were accepted. */
export async function departureOf(record: CaseRecord, files: Tree): Promise<string | undefined> {
  if (hashCase(record.kind, files) === record.sha256) return undefined;
  const changes = record.signature ? signatureDifferences(record.signature, await readSignature(files)) : [];
  const shown = changes.map(({ field, accepted, now }) => `${field} was ${accepted}, and is ${now}`).join('; ');
  const how = record.kind !== 'bundle' ? 'import --force' : shown ? 'add --accept' : 'add --force';
  const what = shown ? `Its signature has changed since it was accepted: ${shown}` : 'A file of it was changed or lost';
  return `${what}. If that is meant, take it in again with \`faultcase suite ${how}\`.`;
}

async function problemsOf(each: Case | BrokenCase): Promise<string[]> {
  if (!each.record) return [each.problem];
  const { id, folder, record } = each;
  const findings = new Findings();
  await findings.read(async () => {
    const files = await readTree(folder);
    if (record.kind === 'bundle') {
      const bundle = await inspectBundle(files, findings);
      const fix = bundle && (await inspectFix(bundle, undefined, findings));
      if (fix && !fix.target && record.expect === 'patched')
        findings.problems.push('It is expected to pass with its patch, and has none.');
    } else await STORED_CHECKS[record.kind](files);
    const departure = await departureOf(record, files);
    if (departure) findings.problems.push(departure);
  });
  return [...(isId(id) ? [] : ["Its folder's name cannot be an id."]), ...new Set(findings.problems)];
}

function twinsAmong(cases: (Case | BrokenCase)[]): Finding[] {
  const first = new Map<string, string>();
  return cases.flatMap(({ id, record }) => {
    const traits: [level: Finding['level'], what: string, value: string | undefined][] = [
      ['error', 'id, but for its capitals', id.toLowerCase()],
      ['error', 'key, so they would share a history', record?.key],
      ['warning', 'files', record?.kind === 'bundle' ? record.sha256 : undefined],
    ];
    return traits.flatMap(([level, what, value]) => {
      const twin = value && first.get(what + value);
      if (value && !twin) first.set(what + value, id);
      return twin ? [{ level, id, message: `${twin} has the same ${what}.` }] : [];
    });
  });
}

async function warningsOf(suite: Suite, cases: (Case | BrokenCase)[], options: SuiteOptions): Promise<string[]> {
  const needed = new Set(cases.flatMap(({ record }) => Object.values(record?.archives ?? {})));
  const archives = await readdir(join(suite.root, SUITE.archives)).catch(() => []);
  const unused = archives.filter((name) => !name.startsWith('.') && !needed.has(name));
  const lost = await lostArchives(suite, needed);
  const { unreadable, path } = await History.read(suite.root, options.history);
  const query = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard'];
  const left = (await findRepository(suite.root)) ? await gitList(suite.root, query) : [];
  const ignored = left.find((each) => !/\.DS_Store|Thumbs\.db|__pycache__|node_modules\/|\.faultcase-/.test(each));
  return [
    cases.length === 0 && 'It has no cases.',
    unused.length > 0 && `No case uses ${plural(unused.length, 'file')} in ${SUITE.archives}/, such as ${unused[0]}.`,
    lost > 0 && `${SUITE.archives}/ has lost ${plural(lost, 'file')}. Mend it with \`faultcase suite archives\`.`,
    unreadable > 0 && `${plural(unreadable, 'line')} of ${path} cannot be read, and will be passed over.`,
    ignored && `git ignores ${join(suite.root, ignored)}, so a clone will lack it. Use \`git add --force\`.`,
    !existsSync(join(suite.root, '.gitattributes')) && 'It has no .gitattributes, so git may change its line endings.',
  ].filter((each) => typeof each === 'string' && each !== '') as string[];
}

/** Those that are damaged or gone. A copy from the cache or a registry has stood in, which a clone may not get. */
async function lostArchives(suite: Suite, needed: Set<string>): Promise<number> {
  const expected = suite.archivesIn === 'git' ? needed : await suite.storedArchives();
  let lost = 0;
  for (const digest of expected) if (!(await wholeFile(join(suite.root, SUITE.archives, digest), digest))) lost++;
  return lost;
}
