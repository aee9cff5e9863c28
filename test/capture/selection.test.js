import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { fake } from '../scrub/support.js';
import { run } from '../support/cli.js';
import { folder, freshPath, read, readJson, write } from '../support/files.js';
import { repository } from '../support/git.js';
import { LOCAL, needing } from '../support/runners.js';
import { agentIn, saved } from '../transcripts/support.js';
import { capture, contentsOf, patchOf } from './support.js';

const binary = (text) => Buffer.from(`\0\x01${text}\0`);
const namesIn = (out) => Object.keys(contentsOf(`${out}/repro/app`)).sort();
const MAIN = `const fs = require('node:fs');
const rates = fs.readFileSync('rates.bin');
const order = require('./order.json');
console.log(order.customer.name.length, rates.length, fs.readFileSync('footer.txt', 'utf8'));
`;
const TRACKED = { 'main.js': MAIN, 'README.md': 'Orders\n', 'rates.bin': binary('rates'), 'logo.png': binary('logo') };
const UNTRACKED = {
  'order.json': '{"email": "lee@fakecorp.io"}\n',
  'footer.txt': 'thanks',
  'dump.sql.gz': gzipSync(`insert into settings values ('sk_live_${fake()}');`),
  'notes.md': 'Call Harriet Fakename\n',
  'scratch.js': `const key = 'sk_live_${fake()}';\n`,
};

describe.concurrent('untracked and binary files', () => {
  it('go in only if the command opens them, before the fix or after it, and are listed', async () => {
    const root = write(repository(TRACKED), UNTRACKED);
    const fix = patchOf(root, { 'main.js': (text) => text.replace('customer.name', 'email') });
    const { json, out, stderr } = await capture(
      root,
      ['node', 'main.js'],
      ['--patch', fix, '--expect-contains', 'thanks'],
    );
    expect([json.result, namesIn(out)]).toEqual([
      'VERIFIED',
      ['README.md', 'footer.txt', 'main.js', 'order.json', 'rates.bin'],
    ]);
    expect(stderr).toContain('because the command opens them: rates.bin, footer.txt, order.json.');
    expect(stderr).toContain('does not open them: logo.png, dump.sql.gz, notes.md, scratch.js.');
    expect(readJson(out, 'repro/app/order.json').email).toMatch(/@scrubbed\.example$/);
    expect(read(out, 'analysis/evidence.json')).toMatch(/rates\.bin, footer\.txt, order\.json.*4 untracked or binary/s);
    expect(Object.values(contentsOf(out)).join()).not.toMatch(/FAKE|Harriet|fakecorp|dump\.sql/);
  });

  it('go in when the setup opens them, or --include names them', async () => {
    const flags = ['--setup', 'cat notes.md', '--include', 'logo.png'];
    const { exit, out } = await capture(write(repository(TRACKED), UNTRACKED), ['node', 'main.js'], flags);
    expect([exit, namesIn(out)]).toEqual([
      5,
      ['README.md', 'logo.png', 'main.js', 'notes.md', 'order.json', 'rates.bin'],
    ]);
  });

  it('are, with no git, all but the code and the tests', async () => {
    const { exit, out } = await capture(folder({ ...TRACKED, ...UNTRACKED, 'scratch.js': '1;\n' }), [
      'node',
      'main.js',
    ]);
    expect([exit, namesIn(out)]).toEqual([5, ['main.js', 'order.json', 'rates.bin', 'scratch.js']]);
  });

  it('stop the capture where one that is opened holds a live key, even compressed', async () => {
    const root = write(repository(TRACKED), { ...UNTRACKED, 'rates.bin': UNTRACKED['dump.sql.gz'] });
    const { exit, json } = await capture(root, ['node', 'main.js']);
    expect([exit, json.error.message]).toEqual([2, expect.stringContaining('is at rates.bin (api_key).')]);
  });

  it("include a tracked key of the tests' own, if they open it", async () => {
    const key = `-----BEGIN PRIVATE KEY-----\n${fake().repeat(6)}\n-----END PRIVATE KEY-----\n`;
    const main = "require('node:fs').readFileSync('test/used.key').missing.length;\n";
    const root = repository({ 'main.js': main, 'test/used.key': key, 'test/unused.key': key, 'deploy.key': key });
    const { exit, out } = await capture(root, ['node', 'main.js']);
    expect([exit, contentsOf(`${out}/repro/app`)]).toEqual([5, { 'main.js': main, 'test/used.key': key }]);
  });

  it('are chosen in the same way for a transcript', async () => {
    const root = write(repository(TRACKED), UNTRACKED);
    const agent = agentIn('claude', { ...TRACKED, ...UNTRACKED })
      .read('notes.md')
      .bash('node main.js');
    const out = freshPath();
    const { exit } = await run([saved(agent), '--repo', root, '-o', out, '--runner', LOCAL, '--runs', '1']);
    expect([exit, namesIn(out)]).toEqual([5, ['README.md', 'main.js', 'order.json', 'rates.bin']]);
  });
});

needing('python', 'a file that a library opens without Python', () => {
  it('goes in', async () => {
    const main = "import sqlite3\nsqlite3.connect('dev.sqlite').execute('select * from orders')\n";
    const root = write(repository({ 'main.py': main }), {
      'dev.sqlite': binary('.'.repeat(200)),
      'old.sqlite': binary(''),
    });
    const { exit, out } = await capture(root, ['python3', 'main.py']);
    expect([exit, namesIn(out)]).toEqual([5, ['dev.sqlite', 'main.py']]);
  });
});

needing('docker', 'in a container', () => {
  it('the same files go in', async () => {
    const on = ['--runner', 'docker', '--runs', '1'];
    const { exit, out } = await capture(write(repository(TRACKED), UNTRACKED), ['node', 'main.js'], [], { on });
    expect([exit, namesIn(out)]).toEqual([5, ['README.md', 'main.js', 'order.json', 'rates.bin']]);
  });
});
