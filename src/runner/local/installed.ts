import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeTree } from '../../bundle/disk.ts';
import { filterTree, hashTree, sha256, type Tree } from '../../bundle/tree.ts';
import { markUsed, trimCache } from '../../core/cache.ts';
import { ContentError, codeOf, infrastructureError } from '../../core/errors.ts';
import { DEFAULT_RUN_LIMITS, GB, MB } from '../../core/limits.ts';
import { cachePath } from '../../core/paths.ts';
import { withScratch } from '../../core/scratch.ts';
import { excerpt, lastLines } from '../../core/text.ts';
import { inTurn } from '../../core/turns.ts';
import type { Ecosystem, HostRuntime } from '../../ecosystem/ecosystem.ts';
import { isInstalledFrom } from '../../ecosystem/templates.ts';
import { hostPlatform } from '../platform.ts';
import { withRetry } from '../retry.ts';
import type { RunRecord } from '../runner.ts';
import type { Launcher } from './launch.ts';
import { requireRoom } from './room.ts';

const INSTALL_LIMITS = { ...DEFAULT_RUN_LIMITS, timeoutMs: 15 * 60_000, memoryBytes: 2 * GB };
/** A file that tells one install of a lock from the next. */
const MARK = 'mark';

interface Wanted {
  runner: string;
  context: Tree;
  ecosystem: Ecosystem;
  runtime: HostRuntime;
  launcher: Launcher;
}

/** A lock's vendored archives, installed once and kept in the cache. */
export class Installed {
  readonly folder: string;
  readonly #entry: string;
  readonly #wanted: Wanted;

  private constructor(wanted: Wanted) {
    const { runner, ecosystem, runtime } = wanted;
    const context = filterTree(wanted.context, (path) => isInstalledFrom(ecosystem, path));
    // Each runner has its own: a scenario on the host can alter what it was given.
    const key = JSON.stringify([runner, hashTree(context), ecosystem.series(runtime.version), hostPlatform()]);
    this.#entry = cachePath('installed', sha256(key).slice(0, 32));
    this.#wanted = { ...wanted, context };
    this.folder = join(this.#entry, runtime.installFolder);
  }

  static async of(wanted: Wanted, signal?: AbortSignal): Promise<Installed> {
    const installed = new Installed(wanted);
    await installed.#ensure(signal);
    return installed;
  }

  /** The cache can be cleared at any time, and a scenario that lost its packages in mid-run has shown nothing. */
  async during(run: () => Promise<RunRecord>, signal?: AbortSignal): Promise<RunRecord> {
    await this.#ensure(signal);
    const mark = await this.#mark();
    const record = await run();
    if (existsSync(this.folder) && (await this.#mark()) === mark) return record;
    throw infrastructureError(`The installed packages were removed from ${cachePath()} in mid-run.`, 'Try again.');
  }

  #mark(): Promise<string> {
    return readFile(join(this.#entry, MARK), 'utf8').catch(() => '');
  }

  #ensure(signal?: AbortSignal): Promise<void> {
    return inTurn(this.#entry, async () => {
      if (existsSync(this.folder)) return markUsed(this.#entry);
      await withScratch((scratch) => install(this.#wanted, scratch, this.#entry, signal), cachePath('installed'));
      await trimCache();
    });
  }
}

async function install(wanted: Wanted, scratch: string, entry: string, signal?: AbortSignal): Promise<void> {
  const { context, ecosystem, runtime, launcher } = wanted;
  const [folder, done] = [join(scratch, 'repro'), join(scratch, 'done')];
  await writeTree(context, folder);
  const { command, paths } = await runtime.installer(context);
  const attempt = (...more: string[]): Promise<RunRecord> =>
    withRetry(() =>
      launcher(
        { command: [...command, ...more], paths, folder, writable: true, runtime },
        { limits: INSTALL_LIMITS, signal },
      ),
    );
  const record = await attempt();
  if (record.exit !== 0) {
    const archiveBytes = [...context.values()].reduce((sum, file) => sum + file.size, 0);
    await requireRoom(folder, 16 * MB + 8 * archiveBytes, 'FAULTCASE_CACHE_DIR');
    // The lock is blamed only if this machine's installer works at all.
    const help = await attempt('--help');
    if (help.exit !== 0) {
      const message = `This machine's installer for ${ecosystem.runtimeName} does not start: ${excerpt(help.stderr)}`;
      throw infrastructureError(message, 'Mend it, or use `--runner docker`.');
    }
    const log = lastLines(record.stderr.replace(/^.*complete log of this run.*$/m, ''), 8);
    throw new ContentError(`repro/${ecosystem.lockFiles.at(-1)}: does not install:\n${log}`);
  }
  await mkdir(done);
  await writeFile(join(done, MARK), randomBytes(8).toString('hex'));
  const made = join(folder, runtime.installFolder);
  if (!existsSync(made)) await writeTree(new Map(), made);
  await rename(made, join(done, runtime.installFolder));
  await rename(done, entry).catch((error) => {
    // Another process installed the same lock first. Windows says so with EPERM.
    if (!['ENOTEMPTY', 'EEXIST', 'EPERM'].includes(codeOf(error) ?? '') || !existsSync(entry)) throw error;
  });
}
