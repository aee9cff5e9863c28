// How often the verifier is right about labelled patches. See docs/figures.md.
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { withScratch } from '../dist/core/scratch.js';
import { decided } from './evaluation/faultcase.mjs';

const [batch, ...flags] = process.argv.slice(2);
if (!batch) throw new Error('Name a batch, such as fixtures/patches/4.');
const blind = ['blind', 'protocols/blind'].flatMap((set) =>
  readdirSync(`fixtures/${set}`).map((each) => `${set}/${each}`),
);
const SETS = ['tickets', 'reports', 'patches/tickets', ...blind];
const matrix = { right: { verified: 0, unproven: 0, rejected: 0 }, wrong: { verified: 0, unproven: 0, rejected: 0 } };

for (const ticket of readdirSync(batch)) {
  const input = SETS.map((set) => join('fixtures', set, ticket, 'input')).find(existsSync);
  await withScratch(async (scratch) => {
    const bundle = join(scratch, 'bundle');
    await decided('run', input, '-o', bundle, '--repro-only', ...flags);
    for (const name of readdirSync(join(batch, ticket)).filter((each) => each.endsWith('.patch'))) {
      const copy = join(scratch, name);
      cpSync(bundle, copy, { recursive: true });
      const { result } = await decided('run', '-o', copy, '--resume', '--patch', join(batch, ticket, name), ...flags);
      matrix[name.split('-')[0]][{ VERIFIED: 'verified', FAILED_UNPROVEN: 'unproven' }[result] ?? 'rejected']++;
      console.log(`${`${ticket}/${name}`.padEnd(90)} ${result}`);
    }
  });
}
console.table(matrix);
process.exitCode = Number(matrix.wrong.verified > 0);
