import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { extractArchive } from '../bundle/archive/extract.ts';
import { kindOf } from '../bundle/kind.ts';
import { ARCHIVE } from '../bundle/layout.ts';
import { withLease } from '../bundle/lease.ts';
import { isSuite } from '../bundle/suite.ts';
import { usageError } from '../core/errors.ts';
import { type ExecutionOptions, notice, step } from '../core/options.ts';
import { publishFolder, requireReplaceable } from '../pipeline/emit/output.ts';
import { replayScript } from './script.ts';
import { type Summary, summarise } from './summary.ts';

export interface UnpackOptions extends ExecutionOptions {
  out: string;
  force?: boolean;
}

/** The folder appears whole or not at all. Throws `ContentError` for an archive that is not as it was packed. */
export async function unpackArchive(file: string, options: UnpackOptions): Promise<Summary> {
  const { out, force = false } = options;
  const stats = await stat(file).catch(() => undefined);
  if (!stats?.isFile()) throw usageError(`${file} ${stats ? 'is not a regular file' : 'does not exist'}.`);
  const { index, images } = await withLease(out, options, async ({ signal }) => {
    await requireReplaceable(out, [file], force, (folder) => kindOf(folder) ?? isSuite(folder));
    step(options, `Checking ${basename(file)}`);
    return publishFolder(out, force, (fresh) => extractArchive(file, fresh, signal));
  });
  const script = index.files.find(({ path }) => path === ARCHIVE.script);
  if (script && script.sha256 !== (await replayScript()).sha256)
    notice(options, `${ARCHIVE.script} is not the one that this faultcase writes. Read it before you run it.`);
  return summarise(out, index.kind, index.files.length + 2, images);
}
