import { hostname } from 'node:os';
import { isAnswered, methodAndPath, READ_ONLY, type RunReport } from '../../../bundle/run-report.ts';
import { ANY_TEXT, type Behaviour } from '../../../bundle/scenario.ts';
import { escapeRegex } from '../../../core/text.ts';

const MOST_LINES = 400;
const LONGEST_LINE = 1000;
const MONTH = '(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*';
const DAY = '(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? ';

/** What can be the same in three runs today and another tomorrow, or on a slower machine. */
const CHANGES_WITH_TIME = new RegExp(
  [
    String.raw`\b\d{4}-\d\d(?:-\d\d)?(?:[T ][\d:.,]+(?:Z|[+-]\d\d:?\d\d)?)?`,
    String.raw`\b\d{1,4}[/.]\d\d?[/.]\d{2,4}\b`,
    String.raw`\b(?:${DAY})?(?:${MONTH} \d\d?,?|\d\d? ${MONTH})(?: \d{4})?\b`,
    String.raw`\b\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:\s?[AP]M)?\b`,
    String.raw`\b\d+(?:\.\d+)?(?= ?(?:[mµn]?s|secs?|(?:milli)?seconds?|minutes?|hours?|days?)\b)`,
    String.raw`\b[12]\d{9}(?:\d{3})?(?:\.\d+)?\b`,
    String.raw`\b20\d\d[01]\d[0-3]\d\b`,
    String.raw`(?<=(?:[Ee]lapsed|[Dd]uration|[Ll]atency|\btook|[Tt]ime|Ms|_ms|Sec(?:ond)?s?|_sec(?:ond)?s?)\W{1,3})\d+(?:\.\d+)?`,
    // The process id, the host's name, the runtime's version and the scratch folder differ between runners.
    String.raw`(?<=\b(?:pid|PID|process)\W{1,3})\d+|(?<=\w ?[[(])\d{1,7}(?=[\])]:)`,
    String.raw`(?<![\w-])(?:sandbox|${escapeRegex(hostname())})(?![\w-])`,
    String.raw`\bv\d+\.\d+\.\d+\b`,
    String.raw`\S*[\\/]scenario-\w+`,
  ].join('|'),
  'g',
);

/** What several runs of the same code have in common, with whatever varies masked. */
export function commonBehaviour(reports: RunReport[]): Behaviour {
  const [first] = reports as [RunReport];
  const paths = Object.keys(first.files).filter(
    (path) => mask(path) === path && reports.every(({ files }) => path in files),
  );
  const sends: Record<string, number> = {};
  for (const request of commonLines(reports.map(changesSent))) sends[request] = (sends[request] ?? 0) + 1;
  return {
    prints: commonLines(reports.map(({ stdout }) => stdout)),
    sends,
    writes: Object.fromEntries(
      paths.map((path) => [path, commonLines(reports.map(({ files }) => files[path] as string))]),
    ),
  };
}

/** Whether the failing run did less than this. If it did not, the behaviour cannot tell a fix from the bug. */
export function tellsApart({ prints, sends, writes }: Behaviour, failing: RunReport): boolean {
  const sent = Object.entries(sends).flatMap(([request, count]): string[] => Array(count).fill(request));
  const written = Object.entries(writes).some(
    ([path, lines]) => !(path in failing.files) || lacks(lines, failing.files[path] as string),
  );
  return written || lacks(prints, failing.stdout) || lacks(sent, changesSent(failing));
}

function changesSent({ requests }: RunReport): string {
  const changes = requests.filter((request) => isAnswered(request) && !READ_ONLY.includes(request.method));
  return changes.map(methodAndPath).join('\n');
}

/** Lines that every text has; then, of the rest, those that pair up word by word. */
function commonLines(texts: string[]): string[] {
  const [first = [], ...others] = texts.map((text) =>
    text
      .split('\n')
      .map((line) => mask(line.trimEnd()))
      .filter((line) => line !== ''),
  );
  let common = first.length > MOST_LINES ? [...first.slice(0, MOST_LINES / 2), ...first.slice(-MOST_LINES / 2)] : first;
  for (const lines of others) {
    const unused = [...lines];
    const take = (found: number): string | undefined => (found < 0 ? undefined : unused.splice(found, 1)[0]);
    const exact = common.map((line) => take(unused.indexOf(line)));
    common = common.flatMap((line, i) => {
      const twin = exact[i] ?? take(unused.findIndex((other) => wordsOf(other).length === wordsOf(line).length));
      return twin === undefined
        ? []
        : [
            wordsOf(line)
              .map((word, j) => (word === wordsOf(twin)[j] ? word : ANY_TEXT))
              .join(''),
          ];
    });
  }
  return common.filter((line) => /[\p{L}\p{N}]/u.test(line));
}

function wordsOf(line: string): string[] {
  return line.split(/([\s"',:=()[\]/]+)/);
}

function mask(line: string): string {
  const cut =
    line.length > LONGEST_LINE
      ? line.slice(0, LONGEST_LINE).replace(/[\w:.\ud800-\udbff-]{0,60}$/, '') + ANY_TEXT
      : line;
  return cut.replace(CHANGES_WITH_TIME, ANY_TEXT);
}

function lacks(expected: string[], text: string): boolean {
  const unused = text.split('\n').map((line) => line.trimEnd());
  return expected.some((pattern) => {
    const found = unused.findIndex((line) => fits(pattern, line));
    return found < 0 || !unused.splice(found, 1);
  });
}

function fits(pattern: string, line: string): boolean {
  const parts = pattern.split(ANY_TEXT);
  if (parts.length === 1) return line === pattern;
  let at = 0;
  for (const part of parts) {
    const found = line.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return true;
}
