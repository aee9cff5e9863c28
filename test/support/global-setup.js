import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { diagnoseRunners } from '../../src/runner/diagnose.ts';
import { bubblewrap } from '../../src/runner/local/bubblewrap.ts';
import { findIsolation } from '../../src/runner/local/sandbox.ts';
import { unshare } from '../../src/runner/local/unshare.ts';

export default async function setup({ provide }) {
  const root = mkdtempSync(join(tmpdir(), 'faultcase-test-'));
  chmodSync(root, 0o755);
  // The user's own settings and cache play no part.
  for (const name of Object.keys(process.env)) if (name.startsWith('FAULTCASE_')) delete process.env[name];
  process.env.FAULTCASE_CACHE_DIR = join(root, 'cache');

  const works = Object.fromEntries((await diagnoseRunners()).map((runner) => [runner.name, runner.works]));
  for (const isolation of [bubblewrap, unshare]) {
    works[isolation.name] = await findIsolation(undefined, [isolation]).then(Boolean, () => false);
  }
  provide('root', root);
  provide('works', works);
  return () => rmSync(root, { recursive: true, force: true });
}
