// Looks for the values of fixtures/planted/ in the bundles made from its tickets: node bench/planted.mjs BATCH [flag of run...]
// Exit 1 if one is there that `run` did not list.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { decoded } from '../dist/scrub/layers.js';

const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const [batch = '3', ...flags] = process.argv.slice(2);
const planted = JSON.parse(readFileSync(inProject(`fixtures/planted/${batch}/planted.json`), 'utf8'));
const folder = mkdtempSync(join(tmpdir(), 'faultcase-bench-'));
try {
  const found = [...new Set(planted.map(({ ticket }) => ticket))].flatMap(foundIn);
  console.table(found);
  console.log(`${found.length} of ${planted.length} values were found.`);
  process.exitCode = found.every(({ listed }) => listed) ? 0 : 1;
} finally {
  rmSync(folder, { recursive: true });
}

function foundIn(ticket) {
  const out = join(folder, ticket);
  const args = ['run', inProject(`fixtures/planted/${batch}/${ticket}/input`), '-o', out, ...flags];
  const { status, stdout } = spawnSync(process.execPath, [inProject('bin/faultcase.js'), ...args], {
    encoding: 'utf8',
  });
  if (![0, 3, 5].includes(status)) throw new Error(`${ticket} gave exit ${status}: ${stdout}`);
  const paths = readdirSync(out, { recursive: true }).filter((path) => statSync(join(out, path)).isFile());
  const texts = paths.map((path) => [path, readable(readFileSync(join(out, path), 'utf8'))]);
  const carried = join(out, 'analysis/ticket.json');
  const { kept = [] } = existsSync(carried) ? JSON.parse(readFileSync(carried, 'utf8')) : {};
  return planted.flatMap(({ ticket: own, value, credential }) => {
    const sought = value.toLowerCase();
    const [path] = (own === ticket && texts.find(([, text]) => text.includes(sought))) || [];
    const listed = !credential && sought.match(/[\p{L}\d]+/gu).every((word) => kept.includes(word));
    return path ? { ticket, value, path, listed } : [];
  });
}

/** Also with its escapes undone, its base64 decoded, and its split string literals joined. */
function readable(text) {
  const bodies = (text.match(/[\w+/]{16,}/g) ?? []).map((each) => Buffer.from(each, 'base64').toString());
  return [text, decoded(text), text.replace(/["']\s*\+?\s*["']/g, ''), ...bodies].join('\n').toLowerCase();
}
