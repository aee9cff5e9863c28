// Measures `faultcase run` on generated transcripts, on Linux: node bench/transcripts.mjs [megabytes] [kind...]
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { measureRun } from './peak.mjs';

const MB = 1024 ** 2;
const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const SESSION = readFileSync(inProject('fixtures/transcripts/claude-node.jsonl'), 'utf8');
const ENVELOPE = { parentUuid: null, isSidechain: false, cwd: '/srv/shop', sessionId: 'session', version: '2.1.119' };
const RED = JSON.parse(SESSION.split('\n')[4]).message.content[0].content;

const lines = (count, i) => `export const value${i} = 'a line of a module that the agent looked at';\n`.repeat(count);
const uuid = (i, side) => `${String(i).padStart(8, '0')}-0000-4000-8000-00000000000${side}`;
function call(i, name, input, content, toolUseResult, is_error = false) {
  const id = `toolu_${String(i).padStart(24, '0')}`;
  const record = (type, block, more) =>
    JSON.stringify({ ...ENVELOPE, type, message: { role: type, content: [block] }, ...more });
  const asked = record('assistant', { type: 'tool_use', id, name, input }, { uuid: uuid(i, 1) });
  return `${asked}\n${record('user', { type: 'tool_result', tool_use_id: id, content, is_error }, { uuid: uuid(i, 2), toolUseResult })}\n`;
}
function reading(i, count) {
  const [file_path, content] = [`/srv/shop/src/module${i % 50}.js`, lines(count, i)];
  const file = { content, startLine: 1, numLines: count + 1, totalLines: count + 1 };
  return call(i, 'Read', { file_path }, content, { type: 'text', file });
}

/** What fills the file, before the session whose fix is verified. */
const KINDS = {
  reads: (i) => reading(i, 300),
  'small-calls': (i) => reading(i, 3),
  'failing-runs': (i) => call(i, 'Bash', { command: `node check${i % 50}.js` }, RED + lines(100, i), 'Error', true),
  'long-lines': (i) => call(i, 'Bash', { command: 'git log' }, lines(110_000, i), { stdout: lines(110_000, i) }),
};

const [size = '500', ...named] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), 'faultcase-bench-'));
try {
  console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0].model}`);
  console.table((named.length > 0 ? named : Object.keys(KINDS)).map(measure));
} finally {
  rmSync(folder, { recursive: true });
}

function measure(kind) {
  const path = join(folder, 'session.jsonl');
  const file = openSync(path, 'w');
  let calls = 0;
  for (let bytes = 0; bytes < Number(size) * MB; ) bytes += writeSync(file, KINDS[kind](calls++));
  writeSync(file, SESSION);
  closeSync(file);
  return { kind, calls, ...measureRun([path, '-o', join(folder, kind)], 'VERIFIED') };
}
