import { posix } from 'node:path';
import { PATHS } from '../../bundle/layout.ts';
import { readBytes, type Tree } from '../../bundle/tree.ts';
import { MB } from '../../core/limits.ts';
import { belongsToTests, isTestFile, mayHoldRunnerSettings } from '../../core/test-files.ts';
import { type Capture, foldersUp } from './capture.ts';
import { launchersOf } from './launchers.ts';

/** A test by what it holds, whatever its name. */
const DECLARES_TESTS =
  /^(?:import\b.*|.*\brequire\(|\} from )['"](?:node:test|vitest|@jest\/globals|mocha|ava|tape?|uvu)['"]|^(?:async )?def test_\w+\(|^class \w+\((?:unittest\.)?\w*TestCase\):|^(?:describe|it|test)\(['"`]|^use Test::/m;

const SCRIPT = /\.(?:[cm]?[jt]sx?|py|pl)$/;
/** What a test compares with, outside a folder of tests. */
const SAMPLE = /(?:^|\/)(?:fixtures?|snapshots?|baselines?)\/|(?:^|[/._-])(?:expected|golden)(?:$|[/._-])/i;

/** The files that judge the code: tests, their settings, and the scripts that the command starts them with. */
export async function judgesAmong(
  { files, links = {}, command, folder = '' }: Capture,
  ranTests: boolean,
): Promise<string[]> {
  const launchers = await launchersOf({ files, command, folder }, ranTests);
  const linked = Object.entries(links)
    .filter(([path]) => belongsToTests(path) || isTestFile(`${path}/x`))
    .map(([path, target]) => posix.join(posix.dirname(path), target));
  const judges: string[] = [];
  for (const path of files.keys()) {
    const isLinked = linked.some((target) => `${path}/`.startsWith(`${target}/`));
    if (launchers.has(path) || isLinked || (await isJudge(files, path))) judges.push(path);
  }
  return judges;
}

export async function isJudge(files: Tree, path: string): Promise<boolean> {
  if (belongsToTests(path) || mayHoldRunnerSettings(path) || (SAMPLE.test(path) && !SCRIPT.test(path))) return true;
  const isScript = SCRIPT.test(path) && (files.get(path)?.size ?? Infinity) < MB;
  return isScript && DECLARES_TESTS.test((await readBytes(files, path)).toString());
}

/** For `bundle.json`: a folder of tests stands for all that it holds. */
export function protectedPaths(judges: string[], files: Tree): string[] {
  const known = new Set(judges);
  const mixed = new Set(
    [...files.keys()].filter((path) => !known.has(path)).flatMap((path) => foldersUp(posix.dirname(path))),
  );
  const isAllSamples = (folder: string): boolean => SAMPLE.test(folder) && !mixed.has(folder);
  const shortest = (path: string): string =>
    foldersUp(posix.dirname(path)).findLast((folder) => isTestFile(`${folder}x`) || isAllSamples(folder)) ?? path;
  return [...new Set(judges.map((path) => PATHS.app + shortest(path)))].sort();
}
