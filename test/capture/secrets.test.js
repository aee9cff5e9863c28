import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { folder, read, readJson, write } from '../support/files.js';
import { repository } from '../support/git.js';
import { needing } from '../support/runners.js';
import { accept, capture, contentsOf, patchOf, REPORT, REPORT_FIX } from './support.js';

const fake = (name) => `fake0${name}0Secret0123456789`;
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
      'config.js': `exports.apiKey = '${fake('Source')}';\nexports.stage = 'production';\n`,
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
