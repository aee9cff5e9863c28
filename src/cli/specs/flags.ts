import type { CommandSpec, Flag } from '../command.ts';

export const JSON_FLAG: Flag = ['--json', 'print one JSON object, and nothing else, on stdout'];
export const runner = (byDefault: string): Flag => [
  '--runner <name>',
  `docker, sandbox, host or auto (default: ${byDefault})`,
  ['docker', 'sandbox', 'host', 'auto'],
];
export const repeatable = (flag: string, description: string): Flag => [
  flag,
  `${description}; may be repeated`,
  'repeatable',
];
export const FORCE: Flag = ['--force', 'replace the output if it exists'];
export const MAX_INPUT: Flag = ['--max-input <size>', 'for one input file (default: 2GB for a log, else 256MB)'];
export const PICK: Flag = [
  '--pick <n>',
  'which of several failures, as `faultcase signature` numbers them (default: 1)',
];
export const OFFLINE: Flag = ['--offline', 'never pull or download'];
export const PLATFORM: Flag = [
  '--platform <platform>',
  "such as linux/amd64 (default: the engine's)",
  ['linux/amd64', 'linux/arm64'],
];
export const ONE_RUN: Flag[] = [
  ['--timeout <duration>', 'for one run, such as 30s (default: 180s)'],
  ['--max-memory <size>', 'for one run (default: 1GB)'],
  ['--max-output <size>', 'for one run (default: 16MB)'],
  ['--max-processes <n>', 'with their threads, for one run (default: 512)'],
  PLATFORM,
  OFFLINE,
];
export const REPEATS: Flag[] = [
  ['--runs <n>', 'runs before the patch, and again after it (default: 3)'],
  ['--jobs <n>', 'runs at once (default: one more than the cores, at most 4)'],
];
export const EXECUTION: Flag[] = [['--repro-only', 'only check that the failure reproduces'], ...REPEATS, ...ONE_RUN];
export const OTHER_BASE: Flag = ['--base-image <image>', "run on this image in place of the bundle's"];
export const PATCHED: Flag[] = [
  ['--patched', "apply the bundle's patch first"],
  ['--patch <file>', "apply this diff, from the bundle's root, in place of the bundle's"],
];
export const IN_PLACE: Flag[] = [
  ['--source <folder>', "put this project's code, with its own lock, in place of the bundle's app/"],
  repeatable('--with <package>', 'swap in this build, over any pin: ./sdk.tgz, ./sdk.whl or PKG@VERSION'),
];
export const REPORTS: Flag[] = [
  ['--junit <file>', 'write the result as JUnit XML'],
  ['--markdown <file>', 'write it as Markdown'],
  ['--sarif <file>', 'write it as SARIF'],
  ['--github', "add it to GitHub's step summary, and annotate each failure"],
];
export const CRITERIA: Flag[] = [
  ['--exit-code <n>', 'the failure is this exit code'],
  repeatable('--stdout-contains <text>', 'the failure is this text on stdout'),
  repeatable('--stderr-contains <text>', 'the failure is this text on stderr'),
  repeatable('--stdout-regex <pattern>', 'the failure is a match on stdout'),
  repeatable('--stderr-regex <pattern>', 'the failure is a match on stderr'),
  ['--expect-non-empty', 'stdout is wrong if it is blank'],
  repeatable('--expect-contains <text>', 'stdout is wrong without this text'),
  ['--expect-json', 'stdout is wrong unless it is JSON'],
  ['--expect-max-length <n>', 'stdout is wrong if it has more characters'],
];
/** For a command that takes a bundle, or a command after `--`. */
export const TESTED: CommandSpec['arguments'] = [
  ['[bundle-or-command...]', "a bundle's folder or archive; or, after --, a command, which runs on this machine"],
];
export const QUESTION: Flag[] = [...CRITERIA, ['--against <file>', 'the failure is that of this golden signature']];
