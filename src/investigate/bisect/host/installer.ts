import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { writeTree } from '../../../bundle/disk.ts';
import type { Tree } from '../../../bundle/tree.ts';
import { ContentError } from '../../../core/errors.ts';
import { type ExecutionOptions, step } from '../../../core/options.ts';
import { remove } from '../../../core/paths.ts';
import { excerpt } from '../../../core/text.ts';
import type { Ecosystem } from '../../../ecosystem/ecosystem.ts';
import { runOnHost } from '../../../pipeline/capture/host/run.ts';

const INSTALL_MS = 15 * 60_000;

/** Resolves to the folder of the packages. `lock` is not called where `key` is that of the last install. */
export type Install = (key: string, lock: () => Promise<Tree>) => Promise<string>;

/** Installs vendored archives as a bundle's image would, with none of their scripts. Each install replaces the last. */
export function installer(
  ecosystem: Ecosystem,
  runtimeVersion: string | undefined,
  scratch: string,
  options: ExecutionOptions,
): Install {
  let last: { key: string; folder: string } | undefined;
  return async (key, lock) => {
    if (last?.key === key) return last.folder;
    last = undefined;
    step(options, `Installing its ${ecosystem.runtimeName} packages`);
    const dir = join(scratch, ecosystem.language);
    await remove(dir);
    await writeTree(await lock(), dir);
    const runtime = await ecosystem.hostRuntime(runtimeVersion);
    const { command } = await runtime.installer();
    // Under `npm run`, the user's variables would point npm at their own project.
    const env = { PATH: process.env.PATH ?? '', HOME: dir };
    const { exit, stderr } = await runOnHost(command, dir, env, { timeoutMs: INSTALL_MS, signal: options.signal });
    if (exit !== 0) throw new ContentError(`its packages do not install: ${excerpt(stderr.replace(/\s+/g, ' '), 200)}`);
    last = { key, folder: join(dir, runtime.installFolder) };
    await mkdir(last.folder, { recursive: true });
    return last.folder;
  };
}
