// Many verifications at once, each with a known verdict. Exit 1 if one is wrong, or anything is left behind.
//   node bench/soak.mjs [COUNT] [AT_ONCE]      on an engine that nothing else is using
import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import pLimit from 'p-limit';
import { APP, edit, faultcase, HEADER, newMark, Subjects } from './speed/subjects.mjs';
import { run } from './speed/timing.mjs';

const [count = 200, atOnce = 8] = process.argv.slice(2).map(Number);
const inPatch = (text) => (bundle) => edit(join(bundle, 'fix/candidate.patch'), (patch) => patch.replace(HEADER, text));
const KINDS = [
  ['VERIFIED', () => {}],
  ['FAILED_POST', inPatch('/* nothing */')],
  ['VERIFIED', inPatch(`${HEADER}, 'x-other': '1'`)],
  ['FAILED_PRE', (bundle) => edit(join(bundle, APP), (code) => code.replace('data.items', '(data.items ?? [])'))],
];

const root = mkdtempSync(join(tmpdir(), 'faultcase-soak-'));
const env = { TMPDIR: join(root, 'tmp'), FAULTCASE_CACHE_DIR: join(root, 'cache') };
mkdirSync(env.TMPDIR);
const docker = (...args) => run(['docker', ...args]).stdout.match(/\S+/g) ?? [];
const litter = () => [
  ...docker('ps', '--all', '--format', 'container:{{.ID}}'),
  ...docker('volume', 'ls', '--format', 'volume:{{.Name}}'),
  ...docker('images', '--filter', 'dangling=true', '--format', 'layer:{{.ID}}'),
  ...docker('images', 'faultcase-temporary', '--format', 'image:{{.Tag}}'),
  ...readdirSync(env.TMPDIR),
];
try {
  const [subjects, before, locks] = [new Subjects(root), litter(), Array.from({ length: 5 }, newMark)];
  const start = performance.now();
  const outcomes = await pLimit(atOnce).map(Array(count).keys(), async (at) => {
    const [expected, alter] = KINDS[at % KINDS.length];
    const bundle = subjects.bundle({ lock: locks[at % locks.length], app: newMark(), control: at % 3 === 0 });
    alter(bundle);
    const [node, ...args] = faultcase('verify', bundle, '--json');
    const { stdout, stderr } = await execa(node, args, { env, reject: false });
    rmSync(bundle, { recursive: true });
    const { result, reason = stderr } = JSON.parse(stdout || '{}');
    if (result !== expected) console.log(`${at}: expected ${expected}, and got ${result}: ${reason}`);
    return result === expected;
  });
  const [right, left] = [outcomes.filter(Boolean).length, litter().filter((each) => !before.includes(each))];
  console.log(
    `${right} of ${count} verdicts right, ${atOnce} at a time, in ${Math.round((performance.now() - start) / 1000)} s.`,
  );
  console.log(`Left behind: ${left.join(', ') || 'nothing'}.`);
  if (right < count || left.length > 0) process.exitCode = 1;
} finally {
  rmSync(root, { recursive: true });
}
