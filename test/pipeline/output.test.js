import { existsSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { run, start, verify } from '../support/cli.js';
import { copyOf, editJson, file, fixture, folder, freshPath, read, readJson, write } from '../support/files.js';
import { LOCAL } from '../support/runners.js';
import { reproduced, shippedTicket, ticket, trace } from '../support/tickets.js';

const QUICK = ['--runner', LOCAL, '--runs', '1'];
const CODE = 'function total(cart) {\n  return cart.items.length;\n}\nconsole.log(total({}));\n';
const FIXED = CODE.replace('items.length', 'items?.length ?? 0');
const LOG = trace("TypeError: Cannot read properties of undefined (reading 'length')", 'total cart.js:2', 'cart.js:4');
const cart = (files) => ticket({ 'code_snippet.js': CODE, 'error.log': LOG, ...files });

describe('the output folder', () => {
  it('is replaced only with --force', async () => {
    const out = folder({ 'missing_info.json': {} });
    const refused = await run([cart(), '-o', out, ...QUICK]);
    expect(refused).toMatchObject({
      exit: 2,
      json: { error: { kind: 'usage', hint: expect.stringContaining('--force') } },
    });
    expect(readdirSync(out)).toEqual(['missing_info.json']);
    expect((await run([cart(), '-o', out, '--force', ...QUICK])).exit).toBe(5);
    expect(existsSync(join(out, 'missing_info.json'))).toBe(false);
  });

  it('is never the input, the folder above it or the current folder, even with --force', async () => {
    const input = cart();
    for (const [out, cwd] of [[input], [dirname(input)], ['.', folder({ 'mine.txt': 'keep' })]]) {
      const { exit, json } = await run([input, '-o', out, '--force', ...QUICK], cwd && { cwd });
      expect([exit, json.error.message]).toEqual([2, expect.stringContaining('cannot be the output')]);
    }
    expect(read(input, 'code_snippet.js')).toBe(CODE);
  });

  it('stays as it was when the run is interrupted, with nothing left beside it', async () => {
    const out = write(freshPath(), { 'missing_info.json': {} });
    const slow = cart({ 'code_snippet.js': `setTimeout(() => {}, 100_000);\n${FIXED}` });
    const child = start('faultcase-run', [slow, '-o', out, '--force', ...QUICK]);
    child.stderr.on('data', (text) => String(text).includes("Running the customer's code") && child.kill('SIGINT'));
    expect((await child).exitCode).toBe(130);
    expect([readdirSync(dirname(out)), readdirSync(out)]).toEqual([['out'], ['missing_info.json']]);
  });

  it("does not appear when the user's registry fails, and that is no refusal", async () => {
    const asked = [];
    const registry = createServer((request, response) => asked.push(request.url) && response.writeHead(500).end());
    await new Promise((done) => registry.listen(0, '127.0.0.1', done));
    const settings = `registry=http://127.0.0.1:${registry.address().port}/\nfetch-retries=0\n`;
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_/i.test(name)));
    const out = freshPath();
    const input = cart({ 'code_snippet.js': `require('ms');\n${CODE}` });
    const { exit, json } = await run([input, '-o', out, ...QUICK], {
      cwd: folder({ 'package.json': {}, '.npmrc': settings }),
      env,
      extendEnv: false,
    });
    registry.close();
    expect([exit, json.error.kind, asked[0]]).toEqual([2, 'infrastructure', '/ms']);
    expect(readdirSync(dirname(out))).toEqual([]);
  });

  it('goes on from a refusal with --resume', async () => {
    const out = freshPath();
    expect((await run([ticket({}), '-o', out, ...QUICK])).exit).toBe(3);
    expect((await run([cart(), '-o', out, '--resume', ...QUICK])).exit).toBe(5);
    expect(existsSync(join(out, 'missing_info.json'))).toBe(false);
  });

  it('keeps the reproduction when the fix cannot be used', async () => {
    const out = freshPath();
    const patch = file('fix.patch', '--- a/cart.js\n+++ b/cart.js\n@@ -1 +1 @@\n-not in the file\n+something\n');
    const { exit, json } = await run([cart(), '-o', out, '--patch', patch, ...QUICK]);
    expect([exit, json.static_problems]).toEqual([
      1,
      ['fix.patch: cart.js: does not apply to app/cart.js, which has no line "not in the file"'],
    ]);
    expect((await verify([out, '--repro-only', ...QUICK])).exit).toBe(0);
  });
});

describe('--resume', () => {
  let bundle;
  beforeAll(async () => {
    bundle = await reproduced(cart());
  });
  const resume = (out, name, text) => run(['-o', out, '--resume', '--patch', file(name, text), ...QUICK]);

  it("keeps the user's edits, and their check becomes the oracle", async () => {
    const asserting = (text) => text.replace('  entry:', "  check: ({ stdout }) => stdout === '0\\n',\n  entry:");
    const out = copyOf(bundle, { 'repro/failing_test.mjs': asserting, 'notes.md': 'mine', '.git/HEAD': 'mine' });
    expect((await resume(out, 'cart.js', FIXED.replace('?? 0', '?? 7'))).json).toMatchObject({
      result: 'FAILED_POST',
      oracle: 'asserted',
    });
    expect((await resume(out, 'cart.js', FIXED)).json).toMatchObject({ result: 'VERIFIED', oracle: 'asserted' });
    expect([read(out, 'notes.md'), read(out, '.git/HEAD'), read(out, 'repro/app/cart.js')]).toEqual([
      'mine',
      'mine',
      CODE,
    ]);
  });

  it('keeps the earlier fix when the new one is rejected', async () => {
    const out = copyOf(bundle);
    await resume(out, 'cart.js', FIXED);
    const patch = read(out, 'fix/candidate.patch');
    expect(await resume(out, 'cart.js', CODE)).toMatchObject({
      exit: 1,
      json: { static_problems: ['cart.js: changes nothing'] },
    });
    expect(read(out, 'fix/candidate.patch')).toBe(patch);
  });

  it('shows a request that only the fix makes, and takes a route and a host added by hand', async () => {
    const out = await reproduced(shippedTicket('fetch-html-502'));
    const moved = read(out, 'repro/app/quote-rates.mjs').replace('api.parcelnook', 'backup.parcelnook');
    const first = await resume(out, 'fixed.mjs', moved);
    expect(first.json.post[0].unscripted[0]).toMatch(
      /backup\.parcelnook\.example.* matches no route \(nearest: GET api\.parcelnook\.example\/v2\/rates/,
    );
    expect([first.json.result, first.json.reason]).toEqual([
      'FAILED_UNPROVEN',
      expect.stringContaining('asks for https://backup.parcelnook.example, which no route answers'),
    ]);
    const addHost = (routes) => routes.push({ ...routes.at(-1), match: { host: 'backup.parcelnook.example' } });
    write(out, { 'repro/fixture.json': editJson(({ routes, control }) => [routes, control.routes].map(addHost)) });
    const { json } = await run(['-o', out, '--resume', ...QUICK]);
    expect([json.result, json.post[0].exit, json.reason]).toEqual([
      'FAILED_UNPROVEN',
      0,
      expect.stringContaining('no longer carries "api.parcelnook.example"'),
    ]);
  });
});

it('turns an edit of package.json into a pin, with both versions vendored', async () => {
  const input = ticket({
    'code_snippet.js':
      "const ms = require('ms');\nfunction wait() {\n  return ms('1w').toFixed();\n}\nconsole.log(wait());\n",
    'error.log': trace("TypeError: Cannot read properties of undefined (reading 'toFixed')", 'wait wait.js:3'),
    'package.json': { dependencies: { ms: '2.0.0' } },
    'case.yaml': 'expect: { prints: ["604800000"] }\n',
  });
  const patch =
    '--- a/package.json\n+++ b/package.json\n@@ -7,3 +7,3 @@\n   "dependencies": {\n-    "ms": "2.0.0"\n+    "ms": "2.1.3"\n   }\n';
  const out = freshPath();
  const { json } = await run([input, '-o', out, '--patch', file('fix.patch', patch), ...QUICK]);
  expect(json).toMatchObject({ result: 'VERIFIED', patch_target: 'dependency_pin' });
  expect(readdirSync(join(out, 'repro/vendor')).sort()).toEqual(['README.md', 'ms-2.0.0.tgz', 'ms-2.1.3.tgz']);
  expect(readJson(out, 'repro/package.json').dependencies).toEqual({ ms: '2.0.0' });

  const both = `${patch}--- a/wait.js\n+++ b/wait.js\n@@ -3 +3 @@\n-  return ms('1w').toFixed();\n+  return ms('1w').toFixed(0);\n`;
  const again = await run(['-o', out, '--resume', '--patch', file('fix.patch', both), ...QUICK]);
  expect(again.json).toMatchObject({ result: 'VERIFIED', patch_target: 'code_and_pin' });
});

it('reads a ticket saved on Windows like a clean one', async () => {
  const clean = shippedTicket('fetch-html-502');
  const crlf = (text) => text.replace(/\r?\n/g, '\r\n');
  const utf16 = (text) => Buffer.from(`\ufeff${crlf(text)}`, 'utf16le');
  const bom = (text) => `\ufeff${crlf(text)}`;
  const saved = copyOf(clean, {
    'error.log': utf16,
    'sdk_version.txt': utf16,
    'rates.har': bom,
    'code_snippet.mjs': bom,
    'customer_ticket.md': bom,
  });
  const patch = file('fix.patch', utf16(read(fixture('tickets/fetch-html-502/fix.patch'))));
  const [a, b] = [freshPath(), freshPath()];
  await run([clean, '-o', a, '--patch', fixture('tickets/fetch-html-502/fix.patch'), ...QUICK]);
  expect((await run([saved, '-o', b, '--patch', patch, ...QUICK])).exit).toBe(0);
  for (const path of [
    'analysis/ticket.json',
    'analysis/likely_root_causes.md',
    'repro/failure_signature.json',
    'repro/fixture.json',
    'repro/app/quote-rates.mjs',
  ]) {
    expect(read(b, path), path).toBe(read(a, path));
  }
});
