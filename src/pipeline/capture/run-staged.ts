import { FORMAT_VERSION } from '../../bundle/format.ts';
import type { Manifest } from '../../bundle/manifest.ts';
import { mergeTrees, underFolder } from '../../bundle/tree.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import { openRunner } from '../../runner/open.ts';
import type { RunRecord } from '../../runner/runner.ts';
import type { CommandOutput } from '../../signature/command/criteria.ts';
import { isHang } from '../../signature/command/judge.ts';
import { inApp } from '../../trials/command-runs.ts';
import { limitsFor } from '../../trials/scenario-runs.ts';
import type { Capture } from './capture.ts';
import type { Stage } from './compose.ts';

/** Runs a capture's command once through a runner, before there is a bundle. */
export async function runStaged(capture: Capture, stage: Stage, options: ExecutionOptions): Promise<RunRecord> {
  const context = mergeTrees(await stage.filesFor(capture), underFolder('app/', capture.files));
  const manifest: Manifest = {
    format_version: FORMAT_VERSION,
    id: 'capture',
    title: '',
    ...stage.manifest,
    protected: [],
    observe: 'output',
    control: false,
    limits: capture.limits ?? {},
  };
  const { runner: given = 'auto', signal } = options;
  const runner = await openRunner(
    given === 'auto' && manifest.language === 'other' ? 'docker' : given,
    options,
    stage.image,
  );
  try {
    const prepared = await runner.prepare({ context, manifest, draft: true });
    return await prepared.run({ limits: limitsFor(manifest, options), signal });
  } finally {
    await runner.close();
  }
}

/** What such a run printed. Undefined where a limit stopped it, unless it had reported failed tests. */
export async function stagedOutput(
  capture: Capture,
  stage: Stage,
  options: ExecutionOptions,
): Promise<CommandOutput | undefined> {
  const { exit, stopped, stdout, stderr } = await runStaged(capture, stage, options);
  const printed = { stdout: inApp(stdout), stderr: inApp(stderr) };
  if (exit !== null) return { ...printed, exit };
  const lingering = { ...printed, isStopped: true };
  return stopped === 'timeout' && !isHang(lingering) ? lingering : undefined;
}
