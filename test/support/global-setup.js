import { spawnSync } from 'node:child_process';
import { chmodSync, mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findInterpreter } from '../../src/ecosystem/python/interpreters.ts';
import { bubblewrap } from '../../src/runner/local/bubblewrap.ts';
import { findCompanions } from '../../src/runner/local/companions.ts';
import { findIsolation } from '../../src/runner/local/sandbox.ts';
import { unshare } from '../../src/runner/local/unshare.ts';
import { openRunner } from '../../src/runner/open.ts';

export default async function setup({ provide }) {
  const root = mkdtempSync(join(tmpdir(), 'faultcase-test-'));
  chmodSync(root, 0o755);
  // The user's own settings, keys and cache play no part.
  for (const name of Object.keys(process.env))
    if (/^(FAULTCASE|ANTHROPIC|CLAUDE|GITHUB|CI)_/.test(name)) delete process.env[name];
  process.env.FAULTCASE_CACHE_DIR = join(root, 'cache');

  const works = {};
  for (const name of ['docker', 'sandbox', 'host']) {
    const runner = await openRunner(name, {}).catch(() => undefined);
    works[name] = runner !== undefined;
    await runner?.close();
  }
  for (const isolation of [bubblewrap, unshare]) {
    works[isolation.name] = await findIsolation(undefined, [isolation]).then(Boolean, () => false);
  }
  const python = await findInterpreter().catch(() => undefined);
  works.python = Boolean(python?.pip);
  // Debian's packages are repacked as wheels, for the Python that they were made for.
  const imports =
    'import sys, aiohttp, httpx, jwt, pytest, requests, responses, yaml; assert sys.version_info[:2] == (3, 11)';
  works.debian = works.python && spawnSync('/usr/bin/python3', ['-I', '-c', imports]).status === 0;
  for (const program of ['chromium', 'actionlint', 'zsh', 'fish', 'pwsh'])
    works[program] = spawnSync(program, ['--version']).status === 0;
  works.services = await findCompanions({ postgres: '', redis: '' }, false, {}).then(Boolean, () => false);
  provide('python', python);
  provide('root', root);
  provide('works', works);
  // Blocking for that long, it would keep the last worker's exit from being seen in time.
  return () => rm(root, { recursive: true, force: true });
}
