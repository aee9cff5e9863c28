import { readTree } from '../bundle/disk.ts';
import { PATHS } from '../bundle/layout.ts';
import { type ChangedLine, withOwnPatch } from '../bundle/patch.ts';
import { hashBundle } from '../bundle/read.ts';
import { readTextIfAny, subtree } from '../bundle/tree.ts';
import { ContentError } from '../core/errors.ts';
import { excerpt, withoutEscapes } from '../core/text.ts';
import { requireArchives } from '../ecosystem/restore.ts';
import { versionChanges } from '../ecosystem/version-changes.ts';
import { codeLines } from '../verify/source-lines.ts';
import { savedVerdict } from './list.ts';
import type { SuiteOptions } from './options.ts';
import { headlineOf } from './signatures.ts';
import { type Case, Suite } from './store.ts';

const MOST_LINES = 3;
/** The sentences of an analysis that name the trigger, which a run has shown. Older ones have it all as code. */
const TRIGGERS = [
  /^- It does so when (`+) ?(.*?) ?\1 \[/m,
  /^- Before that, (`+) ?(.*?) ?\1( got [\w ]+) \[/m,
  /^- It does so when ()(.*?) \[R/m,
];

export interface Lesson {
  failure: string;
  /** What makes it fail, as a run showed. */
  trigger: string | null;
  /** Each as `NAME OLD -> NEW`. */
  versions: string[];
  files: string[];
  /** The first lines of code that the fix adds; or those that it removes, where it adds none. */
  lines: string[];
  removes: boolean;
  cases: string[];
}

/** One lesson for each distinct failure and fix among the cases whose saved verdict is `VERIFIED`, commonest first. */
export async function gatherLessons(options: SuiteOptions): Promise<Lesson[]> {
  const lessons = new Map<string, Lesson>();
  for (const each of await (await Suite.open(options.suite)).cases()) {
    options.signal?.throwIfAborted();
    const lesson = each.record && (await lessonOf(each, options).catch(unlessBroken));
    if (!lesson) continue;
    const packages = lesson.versions.map((change) => change.split(' ')[0]);
    const key = JSON.stringify([lesson.failure, packages, lesson.lines.map((line) => line.replace(/\s+/g, ''))]);
    lessons.get(key)?.cases.push(each.id) ?? lessons.set(key, lesson);
  }
  return [...lessons.values()].sort((a, b) => b.cases.length - a.cases.length);
}

async function lessonOf(each: Case, options: SuiteOptions): Promise<Lesson | undefined> {
  const [{ signature }, verdict] = [each.record, await savedVerdict(each)];
  if (!signature || verdict?.result !== 'VERIFIED') return undefined;
  await requireArchives(each.folder, options);
  const files = await readTree(each.folder);
  if (verdict.bundle_sha256 !== hashBundle(files) || verdict.patch_sha256 !== files.get(PATHS.patch)?.sha256)
    return undefined;
  const patch = await withOwnPatch(files);
  const analysis = (await readTextIfAny(files, PATHS.analysis)) ?? '';
  const [, , trigger, answer = ''] = TRIGGERS.map((pattern) => pattern.exec(analysis)).find(Boolean) ?? [];
  const [added, removed] = [newIn(patch.added, patch.removed), newIn(patch.removed, patch.added)];
  const changed = [...patch.added, ...patch.removed]
    .map(({ path }) => path)
    .filter((path) => path.startsWith(PATHS.app));
  const versions = await versionChanges(subtree(files, PATHS.repro), subtree(patch.tree, PATHS.repro));
  return {
    failure: excerpt(headlineOf(signature)),
    trigger: trigger ? excerpt(withoutEscapes(trigger) + answer) : null,
    versions: versions.map(({ name, from = 'none', to }) => `${name} ${from} -> ${to}`),
    files: [...new Set(changed)].map((path) => path.slice(PATHS.app.length)),
    lines: (added.length > 0 ? added : removed).slice(0, MOST_LINES),
    removes: added.length === 0 && removed.length > 0,
    cases: [each.id],
  };
}

/** The lines of code that did not merely move, and that say something. */
function newIn(lines: ChangedLine[], others: ChangedLine[]): string[] {
  const known = new Set(others.map(({ text }) => text.trim()));
  const code = codeLines(lines).map(({ text }) => text.trim());
  return code.filter((text) => !known.has(text) && /\w{2}.*\w{2}/.test(text)).map((text) => excerpt(text, 100));
}

function unlessBroken(error: unknown): undefined {
  if (!(error instanceof ContentError)) throw error;
}
