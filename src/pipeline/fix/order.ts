import type { OtherVersions, Release } from '../../ecosystem/authoring.ts';

export interface Suspect extends OtherVersions {
  release: Release;
  /** What the ticket says worked: a version, or its first numbers. */
  worked?: string;
}

/** How far back to go without the ticket's word. */
export type Reach = 'none' | 'same_major' | 'older_majors';

export interface Candidate {
  name: string;
  version: string;
  kind: 'stated' | 'upgrade' | 'downgrade';
  /** The versions between the customer's and this one, nearest to theirs first. */
  between: string[];
}

/**
 * The versions to try, best first. Each is the far end of a stretch, so that one run speaks for all of it. The suspects
 * take turns, or the first would use up the search.
 */
export function candidatesFor(suspects: Suspect[], reach: Reach): Candidate[] {
  const columns = suspects.map((suspect) => rowsOf(suspect, reach));
  const rows = Array.from({ length: Math.max(0, ...columns.map(({ length }) => length)) }, (_, row) => row);
  const all = rows.flatMap((row) => columns.flatMap((column) => column[row] ?? []));
  return all.filter((each, i) => i === all.findIndex((it) => it.name === each.name && it.version === each.version));
}

function rowsOf({ release, newer, older, worked }: Suspect, reach: Reach): (Candidate | undefined)[] {
  const at = (kind: Candidate['kind'], list: string[], version: string | undefined): Candidate | undefined => {
    if (version === undefined) return undefined;
    const between = kind === 'stated' ? [] : list.slice(0, list.indexOf(version));
    return { name: release.name, version, kind, between };
  };
  const inMajor = (version: string): boolean => majorOf(version) === majorOf(release.version);
  const newestFirst = [...newer.toReversed(), ...older];
  // Where the very release is withdrawn, its neighbours are the nearest thing to the ticket's word.
  const stated = (worked === undefined ? [] : [worked, minorOf(worked), majorOf(worked)])
    .filter((prefix) => prefix === worked || !startsWith(release.version, prefix))
    .map((prefix) => newestFirst.find((version) => startsWith(version, prefix)))
    .find(Boolean);
  const near = reach === 'none' ? [] : older.filter(inMajor);
  const lastMinor = near.find((version) => minorOf(version) !== minorOf(release.version));
  const lastMajors = older.filter((each, i) => !inMajor(each) && majorOf(each) !== majorOf(older[i - 1] ?? ''));
  const back = [...(reach === 'older_majors' ? lastMajors.slice(0, 3) : []), lastMinor, near.at(-1)].filter(Boolean);
  // The newest of all may have dropped what the code calls.
  const nextMajor = majorOf(newer.find((version) => !inMajor(version)) ?? '');
  return [
    at('stated', [], stated),
    at('upgrade', newer, newer.findLast(inMajor)),
    at(
      'upgrade',
      newer,
      newer.findLast((version) => majorOf(version) === nextMajor),
    ),
    at('upgrade', newer, newer.at(-1)),
    ...back.map((version) => at('downgrade', older, version)),
  ];
}

/** Before 1.0, it is the second number that breaks things. */
function majorOf(version: string): string {
  return version.startsWith('0.') ? minorOf(version) : (version.split('.')[0] as string);
}

function minorOf(version: string): string {
  return version.split('.', 2).join('.');
}

function startsWith(version: string, prefix: string): boolean {
  return `${version}.`.startsWith(`${prefix}.`);
}
