import { PATHS } from '../bundle/layout.ts';
import { readSignature } from '../bundle/read.ts';
import { underFolder } from '../bundle/tree.ts';
import { belongsToTests } from '../core/test-files.ts';
import type { Job, RunRecord } from '../runner/runner.ts';
import { APP_ROOT, LAUNCHER } from '../signature/command/failures.ts';
import { type Judgement, judgeCommand } from '../signature/command/judge.ts';
import { HANG } from '../signature/trace.ts';

/** Our harness runs the command in a copy of `app/`, and exits with this code when it cannot. */
const WORKSPACE = /(?:\/[\w.@+-]{1,100}){1,20}?\/faultcase-run-\w{6,8}\/app\b/g;
const HARNESS_BROKE = 125;

/** What the output of a captured command says, in the terms of the run contract. */
export interface CommandRun extends Judgement {
  exit: number | null;
  /** Someone wrote down what is right: tests, or checks of the output. */
  isAsserted: boolean;
  /** The lines of standard output, less blank ones and a launcher's. */
  printed: string[];
}

export async function commandReader({ manifest, context }: Job): Promise<(record: RunRecord) => CommandRun> {
  const signature = await readSignature(underFolder(PATHS.repro, context));
  const unread = (exit: number | null): CommandRun => ({ exit, isAsserted: false, printed: [] });
  return ({ exit, stopped, ...record }) => {
    const [stdout = '', stderr = ''] = [record.stdout, record.stderr].map(inApp);
    const isStopped = stopped === 'timeout';
    if (exit === null && !isStopped) return unread(exit);
    if (exit === HARNESS_BROKE && stderr.includes('[faultcase] the harness broke')) return unread(exit);
    const output = { stdout, stderr, exit: exit ?? undefined, isStopped };
    const { failure, tests } = judgeCommand(output, manifest, signature);
    // Only a bundle that was made of a hang takes a timeout for one.
    const isTelling = failure && (failure.exception_type !== HANG || signature.exception_type === HANG);
    if (isStopped && !isTelling) return unread(exit);
    const isFromTest = failure?.frames.some(([module]) => module.startsWith('app/') && belongsToTests(`${module}.js`));
    return {
      exit: failure ? 1 : 0,
      failure,
      tests,
      isAsserted: Boolean(tests || manifest.expect || isFromTest),
      printed: stdout.split('\n').filter((line) => line.trim() !== '' && !LAUNCHER.test(line)),
    };
  };
}

/** An output, with the run's own copy of the project under the name that every run shares. */
export function inApp(text: string): string {
  return text.includes('/faultcase-run-') ? text.replace(WORKSPACE, APP_ROOT) : text;
}
