// What the patched code does, as the expectation that would accept it.
import { z } from 'zod';
import type { Expected } from '../../bundle/case.ts';
import { isAnswered, type JournalEntry, methodAndPath } from '../../bundle/run-report.ts';
import { ANY_TEXT } from '../../bundle/scenario.ts';
import { tryParseJson } from '../../core/json.ts';
import type { ScenarioRun } from '../../trials/scenario-runs.ts';
import { RETURNED } from './effects.ts';
import { isWrite } from './requests.ts';
import { maskTime, minus } from './text.ts';

const MOST_LINES = 40;
const LONGEST_LINE = 1000;

/** What the `runs` have in common, with whatever varies masked. */
export function proposeExpectation(runs: ScenarioRun[], failing: ScenarioRun): Expected {
  const [{ failure, report }] = runs as [ScenarioRun];
  const lines = commonLines(runs.map(({ output }) => output?.stdout ?? ''));
  const result = lines.findLast((line) => line.startsWith(RETURNED))?.slice(RETURNED.length);
  const returns = tryParseJson(result, z.json());
  const isReturned = result !== undefined && JSON.stringify(returns) === result;
  const prints = lines.filter((line) => !isReturned || line !== RETURNED + result);
  const sends: Record<string, number> = {};
  for (const request of commonLines(runs.map((run) => sentBy(run, failing))))
    sends[request] = (sends[request] ?? 0) + 1;
  const paths = Object.keys(report?.files ?? {}).filter((path) => runs.every((run) => run.report?.files[path]));
  const writes = Object.fromEntries(
    paths
      .filter((path) => mask(path) === path)
      .map((path) => [path, commonLines(runs.map((run) => run.report?.files[path] ?? ''))]),
  );
  const [thrown] = failure ? commonLines(runs.map(headlineOf)) : [];
  // An expectation that the failing run meets too would say nothing.
  const isTelling = lines.some((line) => !line.includes(ANY_TEXT) && !failing.output?.stdout.includes(line));
  return {
    ...(prints.length > 0 && { prints }),
    ...(isReturned && { returns }),
    ...(Object.keys(sends).length > 0 && { sends }),
    ...(Object.keys(writes).length > 0 && { writes }),
    ...((thrown || !isTelling) && { throws: thrown ?? false }),
  };
}

function headlineOf({ failure }: ScenarioRun): string {
  return `${failure?.exception_type}: ${failure?.message.trim().split(/[\r\n]/)[0]}`;
}

/** Its writes, and in full each request that the failing run did not get answered. */
function sentBy({ report }: ScenarioRun, failing: ScenarioRun): string {
  const inFull = ({ method, url, body }: JournalEntry): string => {
    const { pathname, search } = new URL(url);
    return `${method} ${pathname}${search}${body && !/[\r\n\ufffd]/.test(body) ? ` ${body}` : ''}`;
  };
  const [made = [], old = []] = [report, failing.report].map((each) => each?.requests.filter(isAnswered));
  const fresh = minus(made, old, inFull);
  return made
    .flatMap((each) => (fresh.includes(each) ? inFull(each) : isWrite(each) ? methodAndPath(each) : []))
    .join('\n');
}

/** Lines that every text has; then, of the rest, those that pair up word by word. */
export function commonLines(texts: string[]): string[] {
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
      const twin = exact[i] ?? take(unused.findIndex((other) => piecesOf(other).length === piecesOf(line).length));
      return twin === undefined
        ? []
        : [
            piecesOf(line)
              .map((word, j) => (word === piecesOf(twin)[j] ? word : ANY_TEXT))
              .join(''),
          ];
    });
  }
  return common.filter((line) => /[\p{L}\p{N}]/u.test(line));
}

function piecesOf(line: string): string[] {
  return line.split(/([\s"',:=()[\]/]+)/);
}

function mask(line: string): string {
  const cut =
    line.length > LONGEST_LINE
      ? line.slice(0, LONGEST_LINE).replace(/[\w:.\ud800-\udbff-]{0,60}$/, '') + ANY_TEXT
      : line;
  // A line that is redrawn, as a progress bar is, has to fit on one of case.yaml.
  return maskTime(cut).replace(/[\r\u2028\u2029]+/g, ANY_TEXT);
}
