// Lets `npm test` and `npm run demo` work in a bare checkout: installs when the lock has changed, then builds.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const stamp = 'node_modules/.installed-lock';
const lock = createHash('sha256').update(readFileSync('package-lock.json')).digest('hex');

if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== lock) {
  console.error('Installing dependencies...');
  // No dependency needs its install script, so no compiler is needed either.
  const install = spawnSync('npm ci --include=dev --ignore-scripts --no-audit --no-fund', {
    shell: true,
    stdio: ['ignore', 2, 2],
  });
  if (install.status !== 0) process.exit(install.status ?? 1);
  writeFileSync(stamp, lock);
}
await import('./build.mjs');
