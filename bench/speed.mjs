// faultcase beside the plain procedure, on the engine of DOCKER_HOST. Exit 1 if a row misses its target.
//   npm run bench -- [ROW...] [--rounds N] [--baseline SCRIPT] [--project FOLDER --command LINE]
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { ROWS } from './speed/rows.mjs';
import { Subjects } from './speed/subjects.mjs';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: Object.fromEntries(['rounds', 'baseline', 'project', 'command'].map((name) => [name, { type: 'string' }])),
});
const names = positionals.length > 0 ? positionals : Object.keys(ROWS);
if (!names.every((name) => Object.hasOwn(ROWS, name)) || !/^[1-9]\d*$/.test(values.rounds ?? '1')) {
  console.error(`The rows are ${Object.keys(ROWS).join(', ')}, and --rounds takes a number above 0.`);
  process.exit(2);
}

const root = mkdtempSync(join(tmpdir(), 'faultcase-bench-'));
process.env.FAULTCASE_CACHE_DIR = join(root, 'cache');
process.env.BUILT_IMAGES = join(root, 'images');
writeFileSync(process.env.BUILT_IMAGES, '');
const setting = {
  subjects: new Subjects(root),
  baseline: resolve(values.baseline ?? fileURLToPath(new URL('speed/plain.sh', import.meta.url))),
  project: values.project && resolve(values.project),
  command: values.command,
  rounds: values.rounds && Number(values.rounds),
};
try {
  console.log('| Work | faultcase | Against | Ratio | Target | |\n|---|--:|--:|--:|--:|---|');
  for (const name of names) for await (const line of ROWS[name](setting)) print(line);
} finally {
  const built = new Set(readFileSync(process.env.BUILT_IMAGES, 'utf8').match(/\S+/g));
  if (built.size > 0) spawnSync('docker', ['image', 'rm', ...built]);
  rmSync(root, { recursive: true });
}

function print({ work, ours, against, megabytes, most }) {
  const time = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toPrecision(3)} s`);
  const cells = megabytes
    ? [`${Math.round(megabytes)} MB`, '', '', `${most} MB`]
    : [time(ours), time(against), (ours / against).toFixed(2), most ?? ''];
  const holds = most === undefined || (megabytes ?? ours / against) <= most;
  if (!holds) process.exitCode = 1;
  console.log(`| ${[work, ...cells, holds ? '' : 'missed'].join(' | ')} |`);
}
