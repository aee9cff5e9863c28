// Runs an exported test as a project would, in a writable copy of app/.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const root = mkdtempSync(join(tmpdir(), 'project-'));
cpSync('app', join(root, 'app'), { recursive: true });
cpSync('package.json', join(root, 'package.json'));
symlinkSync(resolve('node_modules'), join(root, 'node_modules'));
const { status } = spawnSync(
  process.execPath,
  [resolve('node_modules/vitest/vitest.mjs'), 'run', '--no-cache', 'faultcase-exported'],
  { cwd: join(root, 'app'), stdio: 'inherit', env: { PATH: process.env.PATH, HOME: root, NO_COLOR: '1', TZ: 'UTC' } },
);
process.exitCode = status ?? 2;
