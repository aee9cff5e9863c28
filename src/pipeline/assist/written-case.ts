import { isDeepStrictEqual } from 'node:util';
import type { Case, Origin } from '../../bundle/case.ts';
import { marked, parseCase, renderCase } from '../../bundle/case-file.ts';
import { WORKSPACE } from '../../bundle/layout.ts';
import type { Tree } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import { readDraftText } from './stage.ts';
import { DRAFT } from './workspace.ts';

export const CASE_FILE = WORKSPACE.draft + DRAFT.case;
const HEADING =
  ' How the failure is made to happen. What you add or change is marked inferred, and credited to you.\n' +
  ' What is marked observed or stated must stay as it is.';

interface Entry {
  source?: Origin;
}

export function renderDraftCase(given: Case): string {
  return renderCase(given, HEADING);
}

export async function parseDraftCase(written: Tree): Promise<Case> {
  return parseCase(CASE_FILE, await readDraftText(written, DRAFT.case));
}

/** The note on each rule that an author wrote. */
export function creditTo(author: string): string {
  return `is as ${author} wrote it`;
}

/**
 * An author's case with its true origins, whatever marks it carries: an entry keeps the one that it has in `before`,
 * and is otherwise inferred. Throws `ContentError` where something observed or stated is no longer as it was.
 */
export function attributed(given: Case, before: Case, author: string): Case {
  const note = { why: creditTo(author) };
  const result: Case = {
    ...marked({ ...given, source: undefined }, 'inferred', before),
    server: attributedEntries(given.server, before.server, note),
    healthy: attributedEntries(given.healthy, before.healthy, note),
    deliveries: attributedEntries(given.deliveries, before.deliveries, {}),
  };
  const problems = [...lostKeys(result, before), ...lostEntries(result, before), ...forgedRecordings(result, before)];
  ContentError.throwIfAny(problems.map((problem) => `${CASE_FILE}: ${problem}`));
  return result;
}

/** The keys in which an author's case departs from the one that was handed out. */
export function changedKeys(given: Case, before: Case): string[] {
  const keys = Object.keys(given) as (keyof Case)[];
  return keys.filter((key) => key !== 'source' && given[key] && !isDeepStrictEqual(given[key], before[key]));
}

function attributedEntries<T extends Entry>(given: T[] | undefined, before: T[] = [], note: object): T[] | undefined {
  const unused = [...before];
  const content = (entry: T): object => ({ ...entry, source: undefined, why: undefined });
  return given?.map((entry) => {
    const at = unused.findIndex((old) => isDeepStrictEqual(content(old), content(entry)));
    return at < 0 ? { ...entry, ...note, source: 'inferred' } : (unused.splice(at, 1)[0] as T);
  });
}

function lostKeys(given: Case, { source = {} }: Case): string[] {
  const lost = Object.entries(source).filter(
    ([key, origin]) => origin !== 'inferred' && given.source?.[key] !== origin,
  );
  return lost.map(([key, origin]) => `${key} is ${origin}, so it is not yours to change. Put it back`);
}

function lostEntries(given: Case, before: Case): string[] {
  const facts = (entries: Entry[] = []): Entry[] => entries.filter(({ source }) => source !== 'inferred');
  return (['server', 'healthy', 'deliveries'] as const).flatMap((list) => {
    const kept = facts(given[list]);
    const lost = facts(before[list]).find((entry, at) => entry !== kept[at]);
    if (!lost) return [];
    return `${list}: this is ${lost.source}, so it is not yours to change. Put it back in its place: ${JSON.stringify(lost)}`;
  });
}

/** The fixture calls a recorded response observed, wherever a rule puts it. */
function forgedRecordings({ server = [], healthy = [] }: Case, before: Case): string[] {
  const old = [...(before.server ?? []), ...(before.healthy ?? [])];
  const forged = [...server, ...healthy].filter((rule) => rule.recorded && !old.includes(rule));
  return forged.map(({ request }) => `${request}: a rule of yours may not have "recorded". Write its answer out`);
}
