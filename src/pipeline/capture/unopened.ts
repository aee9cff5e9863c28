// Which files a command leaves alone. The file system's times of access say so, whatever language or library opens them.
import { ContentError } from '../../core/errors.ts';
import { MB } from '../../core/limits.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import { quoteForShell } from '../../core/shell.ts';
import { APP_ROOT } from '../../signature/command/failures.ts';
import { limitsFor } from '../../trials/scenario-runs.ts';
import { type Capture, commandLine } from './capture.ts';
import type { Stage } from './compose.ts';
import { runStaged } from './run-staged.ts';

/** We read it ourselves. If it then seems unread, the file system keeps no such times. */
const CANARY = '.faultcase-canary';
const AFTER_SETUP = '.faultcase-unopened';
/** Some file systems note a read only where the last one is older than the last change. */
const AGE = `echo > ${CANARY} && find . -type f -exec touch -t 200001020000 {} + && find . -type f -exec touch -a -t 200001010000 {} + && cat ${CANARY} > /dev/null`;
/** Each path starts with "./" and ends with a NUL, and the list ends with a line break. */
const LIST = "find . -type f -atime +365 -mtime +365 -print0 && printf '\\0\\n'";
const LONGEST_LIST = 64 * MB;
/** A command that never ends gets this share of a run, so that the list is still made. */
const BEFORE_THE_LIMIT = 0.5;

/** The files that neither the setup nor the command reads or writes. Undefined where the run could not tell. */
export async function unopenedBy(
  capture: Capture,
  stage: Stage,
  options: ExecutionOptions,
): Promise<Set<string> | undefined> {
  const atRoot = (line: string): string => `(cd '${APP_ROOT}' && ${line})`;
  const line = commandLine(capture.command);
  const { timeoutMs } = limitsFor({ limits: capture.limits ?? {} }, options);
  const seconds = capture.limits?.stop_seconds ?? (timeoutMs * BEFORE_THE_LIMIT) / 1000;
  const ending = capture.output.isStopped
    ? `timeout -s KILL ${seconds} "\${BASH:-sh}" -c ${quoteForShell(line)}`
    : line;
  const watched: Capture = {
    ...capture,
    // The setup may run while an image is built, which keeps no times of access. So it has a list of its own.
    setup: [atRoot(AGE), ...(capture.setup ?? []), atRoot(`{ ${LIST}; } > ${AFTER_SETUP}`)],
    command: [atRoot(AGE), `(${ending}\n) > /dev/null 2>&1`, atRoot(`cat ${AFTER_SETUP} && ${LIST}`)].join('\n'),
  };
  const run = await runStaged(watched, stage, { ...options, maxOutputBytes: LONGEST_LIST }).catch((error) => {
    // The verifier says why it cannot be built.
    if (!(error instanceof ContentError)) throw error;
  });
  if (run?.exit !== 0) return undefined;
  const [bySetup = [], byCommand = []] = run.stdout
    .split('\0\n')
    .map((list) => list.split('\0').map((path) => path.slice(2)));
  if (bySetup.includes(CANARY) || byCommand.includes(CANARY)) return undefined;
  const untouched = new Set(bySetup);
  return new Set(byCommand.filter((path) => untouched.has(path)));
}
