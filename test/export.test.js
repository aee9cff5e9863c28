import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, it } from 'vitest';
import { DEBIAN_WHEELS, PYTHON, traceback, useIndex } from './python/support.js';
import { API, json, route, ticketFrom } from './search/support.js';
import { faultcase, run } from './support/cli.js';
import { copyOf, file, fixture, folder, freshPath, PROJECT, read, write } from './support/files.js';
import { needing } from './support/runners.js';

const QUICK = ['--runner', 'sandbox', '--runs', '1'];
const exportTo = (out, bundle, ...flags) => faultcase(['export', bundle, '-o', out, ...QUICK, ...flags, '--json']);

async function bundleOf(input, patch) {
  const out = freshPath();
  const { exit, stdout } = await run([input, '-o', out, '--patch', patch, ...QUICK]);
  expect(exit, stdout).toBe(0);
  return out;
}

needing('sandbox', 'export --as vitest', () => {
  const broken = `import { get } from 'node:https';
import { json } from 'node:stream/consumers';
const ask = () => new Promise((resolve, reject) => get('${API}/stock', resolve).on('error', reject));
async function count() {
  let response = await ask();
  return (await json(response)).count;
}
console.log('in stock:', await count());
`;
  const fixed = broken.replace(
    '  return (await',
    `  if (response.statusCode === 502) response = await ask();
  if (response.statusCode !== 200) throw new Error(\`status \${response.statusCode}\`);
$&`,
  );
  const gateway = { fault: 'http_502', steps: [{ respond: { status: 502, text: '<html>' } }] };
  let bundle;
  beforeAll(async () => {
    const stated = `server:
  - { request: GET /stock, status: 502, text: <html>, headers: { connection: close }, times: 1 }
healthy:
  - { request: GET /stock, json: { count: 7 } }
`;
    const server = { routes: [route('/stock', gateway, json({ count: 7 }))] };
    const input = await ticketFrom(broken, server, { files: { 'case.yaml': stated } });
    bundle = await bundleOf(input, file('code_snippet.mjs', fixed));
  });

  it('writes a test that, in a project of its own, passes only the right result', async () => {
    const project = folder();
    const out = join(project, 'test/stock.test.mjs');
    expect(await exportTo(out, bundle, '--as', 'vitest')).toMatchObject({
      exit: 0,
      json: { outcome: 'written', out, code: 'main.mjs', asserts: ['prints'] },
    });
    symlinkSync(join(PROJECT, 'node_modules'), join(project, 'node_modules'));
    // The wait for a line that never comes is cut short.
    write(project, { 'test/stock.test.mjs': (text) => text.replace('}, 10000);', '}, 100);') });
    const testOn = (code) =>
      execa(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', '--no-cache'], {
        cwd: write(project, { 'main.mjs': code }),
        reject: false,
      });
    expect((await testOn(fixed)).exitCode).toBe(0);
    expect((await testOn(fixed.replace('.count;', '.total;'))).stderr).toContain('in stock: 7');
  });

  it('refuses a fault that nock cannot stage, by its name', async () => {
    const retrying = broken.replace('await count()', 'await count().catch(count)');
    const cut =
      'server:\n  - { request: GET /stock, fault: short_body, times: 1 }\nexpect: { prints: ["in stock: 7"] }\n';
    const half = { bytes: { text: 'HTTP/1.1 200 OK\r\ncontent-length: 11\r\n\r\n{"cou' } };
    const server = { routes: [route('/stock', { fault: 'short_body', steps: [half, { close: true }] })] };
    const stated = `${cut}healthy:\n  - { request: GET /stock, json: { count: 7 } }\n`;
    const input = await ticketFrom(broken, server, { files: { 'case.yaml': stated } });
    const out = freshPath();
    const refused = await exportTo(out, await bundleOf(input, file('code_snippet.mjs', retrying)));
    expect(refused).toMatchObject({ exit: 1, json: { outcome: 'refused', fault: 'short_body' } });
    expect(existsSync(out)).toBe(false);
  });

  it('takes no result from a fix that is not verified', async () => {
    const wrong = copyOf(bundle, { 'fix/candidate.patch': (text) => text.replace('=== 502', '=== 503') });
    const { exit, json } = await exportTo(freshPath(), wrong);
    expect([exit, json.reason]).toEqual([1, expect.stringContaining('not verified (FAILED_UNPROVEN)')]);
  });

  it.each([
    ['already exists', () => [file('mine.test.mjs', 'mine'), bundle]],
    ['among the files of the bundle', () => [join(bundle, 'repro/app/a.test.mjs'), bundle]],
    ['pytest cannot run', () => [freshPath(), bundle, '--as', 'pytest']],
    ['no isolation', () => [freshPath(), bundle, '--runner', 'host']],
    ['a captured command', () => [freshPath(), fixture('stored/2/captured')]],
  ])('is exit 2: %s', async (message, args) => {
    const { exit, json } = await exportTo(...args());
    expect([exit, json.error.message]).toEqual([2, expect.stringContaining(message)]);
  });
});

needing('sandbox', 'export --as pytest', () => {
  needing('debian', 'with responses', () => {
    useIndex([
      ...DEBIAN_WHEELS,
      {
        debian: 'pytest',
        modules: ['pytest', '_pytest'],
        requires: ['attrs', 'iniconfig', 'packaging', 'pluggy', 'py'],
      },
      { debian: 'responses', modules: ['responses'], requires: ['requests'] },
      ...['iniconfig', 'packaging', 'pluggy', 'py'].map((name) => ({ debian: name, modules: [name] })),
    ]);

    it('stages a refusal by what the request lacks, and asserts what the call returns', async () => {
      const broken = `import requests

def count(token):
    response = requests.get("${API}/stock")
    response.raise_for_status()
    return response.json()["count"]
`;
      const error = `requests.exceptions.HTTPError: 401 Client Error: Unauthorized for url: ${API}/stock`;
      const input = folder({
        'ticket.md': `It breaks, on Python ${PYTHON.version}.\n`,
        'stock.py': broken,
        'error.log': traceback(error, 'stock.py:5 count', '/requests/models.py:1021 raise_for_status'),
        'case.yaml': `call: count("t")
server:
  - { request: GET /stock, when: { headers: { authorization: null } }, status: 401 }
  - { request: GET /stock, json: { count: 7 } }
expect: { returns: 7 }
`,
      });
      const fixed = broken.replace('/stock"', '$&, headers={"Authorization": token}');
      const out = freshPath();
      const { json } = await exportTo(out, await bundleOf(input, file('stock.py', fixed)), '--as', 'pytest');
      expect(json).toMatchObject({
        outcome: 'written',
        asserts: ['returns'],
        packages: { responses: expect.any(String) },
      });
      expect(read(out)).toContain('"authorization" not in request.headers');
      expect(read(out)).toContain('assert json.loads(json.dumps(actual)) == 7');
    });
  });
});
