import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { run } from '../support/cli.js';
import { folder, read, readJson, write } from '../support/files.js';
import { repository } from '../support/git.js';
import { needing } from '../support/runners.js';
import { accept, CART, CART_FIX, capture, contentsOf, patchOf, quick, REPORT, REPORT_FIX } from './support.js';

const fake = (name) => `fake0${name}9Lm2Pw4Rt6Vb8q7Zx`;
const filesWithSecrets = (out) =>
  Object.entries(contentsOf(out)).flatMap(
    ([path, text]) => text.match(/fake0\w+/g)?.map((hit) => `${path}: ${hit}`) ?? [],
  );

describe.concurrent('secrets', () => {
  it('stay out, wherever they stand and even when the command prints them', async () => {
    const root = repository({
      ...REPORT,
      '.gitignore': '.env.production\n',
      '.env': `DB_PASSWORD=${fake('Tracked')}\nSIGNER=${fake('Unmarked')}\nSTAGE=production\n`,
      '.env.example': 'DB_PASSWORD=\n',
      '.npmrc': `//registry.example/:_authToken=${fake('Npm')}\n`,
      'deploy/server.pem': `-----BEGIN PRIVATE KEY-----\n${fake('Pem')}\n-----END PRIVATE KEY-----\n`,
      'config.js': "exports.stage = 'production';\n",
      'report.js': `const fs = require('node:fs');
for (const name of ['.env', '.env.production'].filter(fs.existsSync))
  console.error(fs.readFileSync(name, 'utf8').replace(/^.*?=/gm, 'loaded '));
console.error('with', process.env.SHOP_TOKEN, process.env.OTHER_TOKEN, process.argv[3]);
${REPORT['report.js']}`,
    });
    write(root, { '.env.production': `export WEBHOOK="${fake('Ignored')}"\n` });
    const fix = patchOf(root, { ...REPORT_FIX, 'config.js': (text) => `${text}exports.token = '${fake('Patch')}';\n` });
    const { json, out } = await capture(
      root,
      ['node', 'report.js', '--password', fake('Argument')],
      ['--env', 'SHOP_TOKEN', '--env', 'REGION=eu', '--include', '.env.production', '--patch', fix],
      { env: { SHOP_TOKEN: fake('Named'), OTHER_TOKEN: fake('Unnamed') } },
    );
    // The verdict quotes what the patched code prints, and so does the manifest once that is accepted.
    expect([json.result, filesWithSecrets(out)]).toEqual(['FAILED_UNPROVEN', []]);
    expect([(await accept(out)).json.result, filesWithSecrets(out)]).toEqual(['VERIFIED', []]);
    const app = Object.keys(contentsOf(`${out}/repro/app`)).sort();
    expect(app).toEqual(['.env.example', '.gitignore', 'config.js', 'orders.json', 'report.js']);
    expect(read(out, 'repro/app/config.js')).toContain("stage = 'production'");
    expect(read(out, 'repro/failing_test.mjs').match(/\w+_TOKEN|REGION: "eu"/g)).toEqual([
      'SHOP_TOKEN',
      'REGION: "eu"',
    ]);
  });

  it('stay out of a refusal', async () => {
    const flags = ['--stdout-contains', `token=${fake('Stated')}`];
    const { exit, out } = await capture(folder(REPORT), ['node', 'report.js'], flags);
    expect([exit, filesWithSecrets(out)]).toEqual([3, []]);
  });
});

describe.concurrent("a project's own files", () => {
  const appOf = (out) => contentsOf(`${out}/repro/app`);

  it('go in byte for byte, and what they hold stays in the output and the patch too', async () => {
    const files = {
      'requirements.txt': '--index-url https://packages.example/simple\n',
      'compose.yaml': 'POSTGRES_PASSWORD: postgres\nURL: postgres://shop:changeme123@db/shop\n',
      'users.js': `const owner = { email: 'lee@fakecorp.io', phone: '+44 20 7946 0958', password: 'hunter22' };
exports.owner = () => owner;
`,
      'test/users.test.js': `const assert = require('node:assert');
const token = '${fake('Test')}', key = 'sk_test_FAKE9Lm2Pw4Rt6Vb8q7Zx';
require('node:test')('the owner', () => {
  const { owner } = require('../users.js');
  if (owner().password !== 'hunter23') throw new Error(\`token: \${token}, \${key}, \${owner().phone}\`);
  assert.equal(owner().email, 'lee' + '@fakecorp.io');
});
`,
    };
    const root = repository(files);
    const fix = patchOf(root, { 'users.js': (text) => text.replace('hunter22', 'hunter23') });
    const { json, out, stderr } = await capture(root, ['node', '--test'], ['--patch', fix]);
    expect([json.result, appOf(out)]).toEqual(['VERIFIED', files]);
    expect(stderr).toMatch(/go in as they are: compose\.yaml:1, .*users\.js:1/);
  });

  const PAY = { 'src/pay.js': `// Payments\nexports.key = 'sk_live_${fake('Source')}';\n` };
  const loadingPay = (name) => ({ [name]: `${CART[name]}require('../src/pay.js');\n` });

  it('are left out and listed where a credential looks live, if the command does not open them', async () => {
    const root = repository({ ...CART, ...PAY });
    const { json, out } = await capture(root, ['node', '--test'], ['--patch', patchOf(root, CART_FIX)]);
    expect([json.result, filesWithSecrets(out)]).toEqual(['VERIFIED', []]);
    expect(readJson(out, 'analysis/evidence.json').inferred.join()).toMatch(/looks live .*: src\/pay\.js/);
  });

  it('stop the capture where only the fixed code opens such a file, or another file has its value', async () => {
    const root = repository({ ...CART, ...PAY });
    const opening = await capture(root, ['node', '--test'], ['--patch', patchOf(root, loadingPay('src/cart.js'))]);
    expect(opening.json.error.message).toContain('src/pay.js:2');
    const quoting = repository({ ...CART, 'site.js': `exports.apiKey = '${fake('Site')}';\n`, notes: fake('Site') });
    const { out } = await capture(quoting, ['node', '--test']);
    expect(existsSync(out) ? filesWithSecrets(out) : []).toEqual([]);
  });

  it('stop the capture where the command opens such a file, until it is allowed', async () => {
    const files = { ...CART, ...PAY, ...loadingPay('test/cart.test.js') };
    const root = repository(files);
    const stopped = await capture(root, ['node', '--test']);
    expect([stopped.exit, existsSync(stopped.out)]).toEqual([2, false]);
    expect(stopped.json.error).toMatchObject({
      message: expect.stringContaining('src/pay.js:2 (api_key)'),
      hint: expect.stringContaining('scrub: { allow: ["src/pay.js"] }'),
    });
    expect(stopped.stdout + stopped.stderr).not.toContain('fake0');
    write(root, { 'faultcase.yaml': 'scrub: { allow: ["src/pay.js"] }' });
    const { exit, out } = await capture(root, ['node', '--test']);
    expect([exit, appOf(out)['src/pay.js']]).toEqual([5, files['src/pay.js']]);
  });

  it("stop it where a test quotes a value from the user's .env, and not one from its own", async () => {
    const quoting = (name) => ({ 'test/tenant.js': `module.exports = '${fake(name)}';\n` });
    const root = repository({
      ...CART,
      '.gitignore': '.env\n',
      '.env.test': `TENANT=${fake('Test')}\n`,
      ...quoting('Test'),
    });
    write(root, { '.env': `TENANT=${fake('Own')}\n` });
    expect((await capture(root, ['node', '--test'])).exit).toBe(5);
    write(root, quoting('Own'));
    expect((await capture(root, ['node', '--test'])).json.error.message).toContain('test/tenant.js:1');
  });

  it("keep a value from the user's .env out of a patch that comes later, and leave its harmless ones", async () => {
    const root = repository({ ...CART, '.gitignore': '.env\n' });
    write(root, { '.env': `TENANT=${fake('Own')}\n` });
    const { out } = await capture(root, ['node', '--test']);
    const added = `exports.tenant = '${fake('Own')}';\nexports.demo = { password: 'hunter22' };\n`;
    const fix = patchOf(root, { 'src/cart.js': (text) => CART_FIX['src/cart.js'](text) + added });
    const { json } = await run(['-o', out, '--resume', '--patch', fix, ...quick().slice(0, 4)], { cwd: root });
    expect([json.result, filesWithSecrets(out)]).toEqual(['VERIFIED', []]);
    expect(read(out, 'fix/candidate.patch')).toContain("password: 'hunter22'");
  });
});

/** Captures against a server that is gone by the time that the bundle runs. */
async function recorded(name, source, program, fix) {
  const server = createServer((request, response) => {
    const isLast = request.url.includes('page=2');
    response.writeHead(200, {
      'content-type': 'application/json',
      'set-cookie': `session=${fake('Cookie')}`,
      ...(program === 'node' && { 'content-encoding': 'gzip' }),
    });
    const body = JSON.stringify({ items: isLast ? null : [1, 2], access_token: fake('Body') });
    response.end(program === 'node' ? gzipSync(body) : body, () => isLast && server.close());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const root = folder({ [name]: source });
  const url = `API=http://127.0.0.1:${server.address().port}`;
  const flags = ['--record', '--env', url, '--env', 'API_KEY', '--patch', patchOf(root, { [name]: fix })];
  const { json, out } = await capture(root, [program, name], [...flags, '--expect-contains', '2\n0'], {
    env: { API_KEY: fake('Key') },
  });
  return {
    result: json.result,
    routes: readJson(out, 'repro/fixture.json').routes.filter(({ source }) => source.kind === 'observed').length,
    leaks: filesWithSecrets(out),
  };
}

it('--record turns the traffic of Node into a scrubbed fixture', async () => {
  const source = `const { API, API_KEY } = process.env;
for (const page of [1, 2]) {
  const response = await fetch(\`\${API}/orders?page=\${page}&api_key=\${API_KEY}\`, { headers: { authorization: API_KEY } });
  console.log((await response.json()).items.length);
}
`;
  const fix = (text) => text.replace('.length', '?.length ?? 0');
  expect(await recorded('list.mjs', source, 'node', fix)).toEqual({ result: 'VERIFIED', routes: 2, leaks: [] });
});

needing('python', '--record', () => {
  it('turns the traffic of Python into a scrubbed fixture', async () => {
    const source = `import json, os, urllib.request
for page in (1, 2):
    url = f"{os.environ['API']}/orders?page={page}&api_key={os.environ['API_KEY']}"
    print(len(json.load(urllib.request.urlopen(url))["items"]))
`;
    const fix = (text) => text.replace('["items"]', '["items"] or []');
    expect(await recorded('list.py', source, 'python3', fix)).toEqual({ result: 'VERIFIED', routes: 2, leaks: [] });
  });
});
