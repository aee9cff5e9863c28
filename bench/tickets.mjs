// Runs every ticket in a folder with no hints, then tries its fix: node bench/tickets.mjs [folder] [flags for run...]
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const [folder = inProject('fixtures/reports'), ...flags] = process.argv.slice(2);
const scratch = mkdtempSync(join(tmpdir(), 'faultcase-bench-'));

function run(...args) {
  const command = [inProject('bin/faultcase-run.js'), ...args, ...flags, '--json'];
  return JSON.parse(spawnSync(process.execPath, command, { encoding: 'utf8', maxBuffer: Infinity }).stdout);
}

console.log('| Ticket | Outcome | Seconds | With its fix |\n|---|---|---|---|');
for (const name of readdirSync(folder).filter((each) => existsSync(join(folder, each, 'input')))) {
  const [out, patch, start] = [join(scratch, name), join(folder, name, 'fix.patch'), performance.now()];
  const { reproduced, missing, error, result } = run(join(folder, name, 'input'), '-o', out, '--repro-only');
  const seconds = Math.round((performance.now() - start) / 1000);
  const outcome = reproduced ? 'reproduced' : (missing?.map(({ kind }) => kind).join(', ') ?? error?.message ?? result);
  const fixed = reproduced && existsSync(patch) ? run('-o', out, '--resume', '--patch', patch).result : '';
  console.log(`| ${name} | ${outcome} | ${seconds} | ${fixed} |`);
}
rmSync(scratch, { recursive: true });
