import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { run, verify } from '../support/cli.js';
import { file, freshPath, read, readJson } from '../support/files.js';
import { LOCAL } from '../support/runners.js';
import { fetchHidesCaller, har, ticket, trace, withPatch } from '../support/tickets.js';

/** Makes a bundle from these files with this corrected snippet, and resolves to the verdict and the bundle. */
async function fix(files, corrected, runner = LOCAL) {
  const out = freshPath();
  const name = Object.keys(files).find((each) => each.startsWith('code_snippet'));
  const text = corrected(files[name]);
  expect(text).not.toBe(files[name]);
  const { json } = await run([
    ticket(files, runner),
    '-o',
    out,
    '--patch',
    file(name, text),
    '--runner',
    runner,
    '--runs',
    '1',
  ]);
  return { verdict: json, out };
}

const replace = (old, now) => (text) => text.replace(old, now);
const API = 'https://api.shop.example';

describe('kinds of program', () => {
  it('CommonJS on node:https, which catches and logs, with its address in a variable', async () => {
    const code = `const https = require('node:https');
function get(id) {
  return new Promise((resolve, reject) => {
    https.get(\`\${process.env.SHOP_URL}/orders/\${id}\`, (res) => {
      let body = '';
      res.on('data', (chunk) => { body += chunk; });
      res.on('end', function parse() {
        if (res.statusCode === 200) resolve(JSON.parse(body));
        else reject(new Error(\`order \${id}: HTTP \${res.statusCode}\`));
      });
    });
  });
}
(async () => {
  for (const id of [11, 12, 13]) {
    try { console.log(new Date().toISOString(), id, (await get(id)).total); } catch (error) { console.error(error.stack); }
  }
})();
`;
    const { verdict, out } = await fix(
      {
        'code_snippet.js': code,
        'error.log': trace('Error: order 12: HTTP 503', 'IncomingMessage.parse orders.js:9'),
        'traffic.har': har([`GET ${API}/v3/orders/11`, 200, { total: 40 }], [`GET ${API}/v3/orders/12`, 503, 'busy']),
      },
      replace(
        /get\(id\) \{(.*?)else reject/s,
        'get(id, tries = 3) {$1else if (res.statusCode === 503 && tries > 1) resolve(get(id, tries - 1));\n        else reject',
      ),
    );
    expect(verdict).toMatchObject({ result: 'VERIFIED', oracle: 'reference', control: { post: { exit: 0 } } });
    expect(read(out, 'repro/failing_test.mjs')).toContain(`SHOP_URL: "${API}/v3"`);
    expect(read(out, 'repro/app/orders.js')).toBe(code);
  });

  it('a real SDK on node:http, whose writes must all get through', async () => {
    const files = {
      'code_snippet.js': `const axios = require('axios');
async function save(name) {
  await axios.post('http://intake.shop.example:8080/tags', { name });
}
async function main() {
  for (const name of ['a', 'b', 'c']) await save(name);
}
main();
`,
      'sdk_version.txt': 'axios@1.7.9\n',
      'error.log': trace(
        'AxiosError: Request failed with status code 429',
        'settle node_modules/axios/dist/node/axios.cjs:2031',
        'Axios.request node_modules/axios/dist/node/axios.cjs:4252',
        'save tags.js:3',
        'main tags.js:6',
      ),
      'traffic.har': har(
        ['POST http://intake.shop.example:8080/tags', 201, {}],
        ['POST http://intake.shop.example:8080/tags', 429, {}],
      ),
    };
    const retry = `save(name, tries = 3) {$1{ name }).catch(async (error) => {
    if (error.response?.status !== 429 || tries === 1) throw error;
    await new Promise((done) => setTimeout(done, 1000 * (error.response.headers['retry-after'] ?? 0.1)));
    await save(name, tries - 1);
  });`;
    const { verdict, out } = await fix(files, replace(/save\(name\) \{(.*?)\{ name \}\);/s, retry));
    expect(verdict).toMatchObject({ result: 'VERIFIED', oracle: 'reference' });
    expect(read(out, 'repro/package-lock.json')).not.toMatch(/"resolved": "(?!file:vendor\/)/);

    const dropped = files['code_snippet.js'].replace('{ name });', '{ name }).catch(() => {});');
    const { json } = await run([
      '-o',
      out,
      '--resume',
      '--patch',
      file('tags.js', dropped),
      '--runner',
      LOCAL,
      '--runs',
      '1',
    ]);
    expect(json).toMatchObject({
      result: 'FAILED_POST',
      reason: expect.stringContaining('POST /tags is not carried out'),
    });
  });

  it('a 200 with a missing field is the fault, and a fix that skips it is right', async () => {
    const { verdict, out } = await fix(
      {
        'code_snippet.mjs': `async function city(name) {
  const user = await (await fetch(\`${API}/users/\${name}\`)).json();
  return user.address.city;
}
for (const name of ['ana', 'bo']) console.log(name, await city(name));
`,
        'error.log': trace(
          "TypeError: Cannot read properties of null (reading 'city')",
          'city users.mjs:3',
          'users.mjs:5',
        ),
        'traffic.har': har(
          [`GET ${API}/users/ana`, 200, { address: { city: 'Lyon' } }],
          [`GET ${API}/users/bo`, 200, { address: null }],
        ),
        'case.yaml': 'expect: { prints: [bo unknown] }\n',
      },
      replace('user.address.city', "user.address === null ? 'unknown' : user.address.city"),
    );
    expect(verdict).toMatchObject({ result: 'VERIFIED', oracle: 'asserted', control: { post: { exit: 0 } } });
    expect(readJson(out, 'repro/fixture.json').routes[1].script[0].fault).toBe('unexpected_response');
  });

  it('pages, a query that changes with every run, and a result that goes to a file', async () => {
    const files = {
      'code_snippet.mjs': `import { writeFileSync } from 'node:fs';
async function page(cursor) {
  const res = await fetch(\`${API}/items?cursor=\${cursor}&at=\${Date.now()}\`);
  return JSON.parse(await res.text());
}
const names = [];
for (let cursor = 'start'; cursor; ) {
  const body = await page(cursor);
  names.push(...body.items);
  cursor = body.next;
}
writeFileSync('items.txt', names.join(','));
`,
      'error.log': trace('SyntaxError: Unexpected end of JSON input', 'page export.mjs:4'),
      'traffic.har': har(
        [`GET ${API}/items?cursor=start&at=1`, 200, { items: ['cup'], next: 'p2' }],
        [`GET ${API}/items?cursor=p2&at=2`, 504, ''],
      ),
    };
    const retrying = replace(
      /page\(cursor\) \{(.*?)return JSON/s,
      'page(cursor, tries = 3) {$1if (res.status === 504 && tries > 1) return page(cursor, tries - 1);\n  return JSON',
    );
    const { verdict, out } = await fix(files, retrying);
    expect(verdict).toMatchObject({ result: 'VERIFIED', oracle: 'reference' });
    const short = withPatch(out, {
      'repro/app/export.mjs': (text) => retrying(text).replace('names.join', 'names.slice(1).join'),
    });
    expect((await verify([short, '--runner', LOCAL, '--runs', '1'])).json).toMatchObject({
      result: 'FAILED_POST',
      reason: expect.stringMatching(/items\.txt lacks "(\w+),\1"/),
    });
  });

  it('a connection that is reset, among binary bodies and other logged errors', async () => {
    const { verdict } = await fix(
      {
        'code_snippet.mjs': `async function size(name) {
  const res = await fetch(\`${API}/files/\${name}\`);
  return Buffer.from(await res.arrayBuffer()).toString('hex');
}
try { for (const name of ['1.png', '2.png']) console.log(await size(name)); } catch (error) { console.log({ error }); }
console.warn(new RangeError('no metrics sink'));
`,
        'error.log': `TypeError: fetch failed\n    at ${fetchHidesCaller() ? 'node:internal/deps/undici/undici:1:1' : 'size (/srv/app/files.mjs:2:1)'}\n`,
        'traffic.har': har([`GET ${API}/files/1.png`, 200, Buffer.from([0, 255, 128])], [`GET ${API}/files/2.png`, 0]),
      },
      replace('${name}`);', '${name}`).catch(() => fetch(`https://api.shop.example/files/${name}`));'),
    );
    expect(verdict).toMatchObject({ result: 'VERIFIED', oracle: 'reference' });
    expect(verdict.pre[0].observed.causes).toEqual([{ exception_type: 'Error', message: 'read ECONNRESET' }]);
  });

  it('several files, with settings that the code reads', async () => {
    const out = freshPath();
    const input = ticket({
      'main.js': "const { rate } = require('./lib/rates');\nconsole.log(rate('NOK'));\n",
      'rates.js':
        "const table = require('./table.json');\nexports.rate = function rate(code) {\n  return table[code].value;\n};\n",
      'table.json': { EUR: { value: 1 } },
      'case.yaml': 'expect: { prints: ["0"] }\n',
      'error.log': trace(
        "TypeError: Cannot read properties of undefined (reading 'value')",
        'rate lib/rates.js:3',
        'main.js:2',
      ),
    });
    const patch =
      '--- a/lib/rates.js\n+++ b/lib/rates.js\n@@ -43 +43 @@\n-  return table[code].value;\n+  return table[code]?.value ?? 0;\n';
    const { json } = await run([
      input,
      '-o',
      out,
      '--patch',
      file('fix.diff', patch),
      '--runner',
      LOCAL,
      '--runs',
      '1',
    ]);
    expect(json.result, json.reason).toBe('VERIFIED');
    expect(existsSync(join(out, 'repro/app/lib/table.json'))).toBe(true);
  });

  it('a redirect quoted from curl, and a status that only the error states', async () => {
    const out = freshPath();
    const input = ticket({
      'notes.md':
        '```\n> GET /v2/bills HTTP/1.1\n> Host: api.shop.example\n>\n< HTTP/1.1 307 Temporary Redirect\n< content-length: 0\n< location: https://eu.shop.example/v2/bills\n<\n```\n',
      'code_snippet.mjs': `const res = await fetch('${API}/v2/bills');\nif (!res.ok) throw new Error(\`HTTP \${res.status} for \${res.url}\`);\n`,
      'error.log': trace('Error: HTTP 401 for https://eu.shop.example/v2/bills', 'bills.mjs:2'),
    });
    expect(await run([input, '-o', out, '--runner', LOCAL, '--runs', '1'])).toMatchObject({ exit: 5 });
    const routes = readJson(out, 'repro/fixture.json').routes.map(({ match, script }) => [
      match.host,
      script[0].steps[0].respond.status,
    ]);
    expect(routes.sort()).toEqual([
      ['api.shop.example', 307],
      ['eu.shop.example', 200],
      ['eu.shop.example', 401],
    ]);
  });
});

describe('TypeScript', () => {
  const runner = LOCAL;
  it('runs, and its patch is measured by source line', async () => {
    const { verdict, out } = await fix(
      {
        'code_snippet.ts': `enum Unit { Cents = 'cents' }
interface Price { amount?: { [unit in Unit]: number } }

class Till {
  constructor(private readonly unit: Unit) {}

  total(price: Price): number {
    return price.amount![this.unit];
  }
}

const price: Price = await Promise.resolve({});
console.log(new Till(Unit.Cents).total(price));
`,
        'error.log': trace(
          "TypeError: Cannot read properties of undefined (reading 'cents')",
          'Till.total src/till.ts:8',
          '<anonymous> src/till.ts:13',
        ),
        'case.yaml': 'expect: { prints: ["0"] }\n',
      },
      replace(
        '    return price.amount![this.unit];',
        '    if (price.amount) {\n      return price.amount[this.unit];\n    }\n    return 0;',
      ),
      runner,
    );
    expect(verdict.result, verdict.reason).toBe('VERIFIED');
    const { json } = await verify([out, '--coverage', '--runner', runner, '--runs', '1']);
    expect(json.guards).toContainEqual({
      name: 'change_coverage',
      status: 'passed',
      detail: expect.stringMatching(/^2 of the 3 lines/),
    });
  });
});
