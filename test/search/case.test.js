import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseCase, renderCase } from '../../src/bundle/case-file.ts';
import { ContentError } from '../../src/core/errors.ts';
import { faultcase } from '../support/cli.js';
import { copyOf, freshPath, read, readJson, write } from '../support/files.js';
import { holds, soup } from '../support/property.js';
import { LOCAL } from '../support/runners.js';
import { ticket, trace } from '../support/tickets.js';
import { API, fix, readCase, refuse, reproduce } from './support.js';

const CODE = `async function main() {
  const response = await fetch('${API}/orders');
  if (!response.ok) throw new Error('no orders today');
  console.log('first', (await response.json()).orders[0].id);
}
main();
`;
const FILES = { 'code_snippet.js': CODE, 'error.log': trace('Error: no orders today', 'main orders.js:3') };
const RETRY = [
  /main\(\) \{(.*?)if \(!/s,
  'main(tries = 3) {$1if (response.status === 502 && tries > 1) return main(tries - 1);\n  if (!',
];
const resume = (out) => faultcase(['run', '-o', out, '--resume', '--runner', LOCAL, '--runs', '1', '--repro-only']);

describe('the text of a case', () => {
  it.each([
    [
      'server:\n  - request: GET /a\n    staus: 500\n',
      'case.yaml:3: server[0].staus: unknown key; the nearest is "status"',
    ],
    ['\nexpects:\n  prints: [a]\n', 'case.yaml:2: expects: unknown key; the nearest is "expect"'],
    [
      'server:\n  - { request: GET /a, fault: rest }\n',
      'case.yaml:2: server[0].fault: unknown fault; the nearest is "reset"',
    ],
    ['server:\n  - request: /a\n', 'case.yaml:2: server[0].request: expected a method and an address'],
    ['files:\n  ../x: y\n', 'expected a path inside app/'],
  ])('names the line of a mistake (%#)', (text, problem) => {
    expect(() => parseCase('case.yaml', text)).toThrow(problem);
  });

  it('is a case or a clear error, whatever it holds', () =>
    holds(
      soup('server:', '\n', '  ', '- ', 'request: ', 'GET /a', 'status: ', '503', '{', '}', 'env:', '&a ', '*a', ': '),
      (text) => {
        try {
          expect(typeof parseCase('case.yaml', text)).toBe('object');
        } catch (error) {
          expect(error).toBeInstanceOf(ContentError);
        }
      },
    ));

  it('keeps a number that is text as it was written, and rounds none', () => {
    expect(parseCase('case.yaml', 'argv: [1.10, 007]\nenv: { ID: 12345678901234567890 }\n')).toEqual({
      argv: ['1.10', '007'],
      env: { ID: '12345678901234567890' },
    });
    expect(() => parseCase('case.yaml', 'server:\n  - { request: GET /a, json: [1234567890123456789] }')).toThrow(
      'case.yaml:2: 1234567890123456789 would be rounded',
    );
  });

  it('reads back as it was written', () =>
    holds(fc.string({ unit: 'grapheme' }), fc.jsonValue({ maxDepth: 2 }), (text, json) => {
      const given = JSON.parse(JSON.stringify({ setup: text, server: [{ request: 'GET /a', json }] }));
      fc.pre(!JSON.stringify(json).includes('__proto__'));
      expect(parseCase('case.yaml', renderCase(given))).toEqual(given);
    }));
});

describe.concurrent('a case', () => {
  it('among the inputs is fact, and is never called a guess', async () => {
    const stated = 'server:\n  - { request: GET /orders, status: 502, times: 1 }\n';
    const { out, faults, fixture, analysis } = await reproduce(ticket({ ...FILES, 'case.yaml': stated }));
    expect([faults, fixture.routes[0].source.kind, readCase(out).server[0].source]).toEqual([
      ['http_502'],
      'stated',
      'stated',
    ]);
    expect(analysis + read(out, 'reply.md')).not.toMatch(/had to guess|No input states that/);
    expect((await fix(out, CODE, ...RETRY)).result).toBe('VERIFIED');
  });

  it('that is edited makes the bundle again, and one that does not give the failure changes nothing', async () => {
    const { out, faults } = await reproduce(ticket(FILES));
    expect(faults).not.toContain('http_502');
    expect(read(out, 'reply.md')).toContain('had to guess');
    const guessed = readCase(out);

    const wrong = copyOf(out, {
      'case.yaml': renderCase({
        ...guessed,
        server: [{ request: 'GET /orders', status: 201, json: { orders: [{ id: 1 }] } }],
      }),
    });
    const refused = await resume(wrong);
    expect([refused.exit, read(wrong, 'repro/fixture.json')]).toEqual([2, read(out, 'repro/fixture.json')]);
    expect(refused.stderr).toContain("case.yaml does not give the customer's failure");

    write(out, {
      'case.yaml': renderCase({ ...guessed, server: [{ request: 'GET /orders', status: 502, times: 1 }] }),
    });
    expect((await resume(out)).exit).toBe(0);
    expect(readCase(out).server).toMatchObject([{ status: 502, source: 'stated' }]);
    expect(readJson(out, 'repro/fixture.json').routes[0].script[0].fault).toBe('http_502');
    expect(read(out, 'reply.md')).not.toContain('had to guess');
    expect(read(out, 'analysis/likely_root_causes.md')).toContain('answers 502');
  });

  it('has its secrets scrubbed, keeps its comments, and does not undo an edit to another file', async () => {
    const [first, second] = ['7c6b5a4FAKEargv3928170e6d5c4', 'Nw7FAKEresumePw2291'];
    const { out } = await reproduce(ticket({ ...FILES, 'case.yaml': `argv:\n  - --api-key\n  - ${first}\n` }));
    write(out, {
      'case.yaml': `${read(out, 'case.yaml')}# from the server's log\nenv:\n  DB_PASSWORD:\n    ${second}\n`,
    });
    const edited = copyOf(out, { 'README.md': 'Mine.\n' });
    expect([(await resume(edited)).exit, read(edited, 'README.md')]).toEqual([2, 'Mine.\n']);
    expect((await resume(out)).exit).toBe(0);
    const paths = ['case.yaml', 'analysis/compiled_case.json', 'repro/failing_test.mjs'];
    expect(paths.filter((path) => [first, second].some((secret) => read(out, path).includes(secret)))).toEqual([]);
    expect(read(out, 'case.yaml')).toContain("# from the server's log");
  });

  it.each(['case.yaml', 'case.yml'])(
    'that is given as %s leaves its secrets in no file of the bundle',
    async (name) => {
      const secrets = ['7c6b5a4FAKEargv3928170e6d5c4', 'Nw7FAKEresumePw2291'];
      const stated = `argv:\n  - --api-key\n  - ${secrets[0]}\nenv:\n  DB_PASSWORD:\n    ${secrets[1]}\n`;
      const { out } = await reproduce(ticket({ ...FILES, [name]: stated }));
      expect(readCase(out)).toMatchObject({
        argv: ['--api-key', expect.any(String)],
        env: { DB_PASSWORD: expect.any(String) },
      });
      const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
      const paths = files.map((each) => join(each.parentPath, each.name));
      expect(paths.filter((path) => secrets.some((secret) => read(path).includes(secret)))).toEqual([]);
    },
  );

  it('holds a fix to a result, in any order of keys, also behind a slow answer', async () => {
    const code = `async function load() {\n  const { city } = await (await fetch('${API}/me')).json();\n  return { n: 1, city: city.trim() };\n}\n`;
    const log = trace("TypeError: Cannot read properties of null (reading 'trim')", 'load me.js:3');
    const stated =
      'server: [{ request: GET /me, set: { city: null }, delay: 100ms }]\nexpect: { returns: { city: null, n: 1 } }\n';
    const { out, faults } = await reproduce(ticket({ 'code_snippet.js': code, 'error.log': log, 'case.yaml': stated }));
    expect(faults).toEqual(['null_field']);
    expect((await fix(out, code, 'city.trim()', 'city === null ? null : city.trim()')).result).toBe('VERIFIED');
    expect((await fix(out, code, 'city.trim()', "city ? city.trim() : ''")).result).toBe('FAILED_POST');
  });

  it('with a mistake is an error that names the file and the line', async () => {
    const { exit, stderr } = await faultcase([
      'run',
      ticket({ ...FILES, 'case.yaml': '\nsever: []\n' }),
      '-o',
      freshPath(),
    ]);
    expect([exit, stderr]).toEqual([
      2,
      expect.stringContaining('case.yaml:2: sever: unknown key; the nearest is "server"'),
    ]);
  });
});

describe.concurrent('a ticket with no trace', () => {
  it('that gives the expected and the actual output is held to the expected one', async () => {
    const code = "const prices = ['10', '5'];\nconsole.log('total', prices.reduce((sum, each) => sum + each, 0));\n";
    const { out } = await reproduce(
      ticket({ 'code_snippet.js': code, 'note.md': 'I expected `total 15`, but it prints `total 0105`.' }),
    );
    expect((await fix(out, code, '+ each', '+ Number(each)')).result).toBe('VERIFIED');
    expect((await fix(out, code, '+ each', '* Number(each)')).result).toBe('FAILED_POST');
  });

  it('whose log has only a message is searched for that message', async () => {
    const code = CODE.replace("'no orders today'", '`orders failed with ${response.status}`').replace(
      'main();',
      "main().catch((error) => console.log('sync:', error.message));",
    );
    const { faults } = await reproduce(
      ticket({ 'code_snippet.js': code, 'error.log': '2026-03-01 08:00:00 ERROR sync: orders failed with 503\n' }),
    );
    expect(faults).toEqual(['http_503']);
  });
});

describe.concurrent('a patch that only says something else', () => {
  it('does not mend a logged message', async () => {
    const code = `async function main() {\n  const { city } = await (await fetch('${API}/me')).json();\n  console.log('in', city.trim());\n}\nmain().catch((error) => console.log(\`sync failed: \${error.message}\`));\n`;
    const log = "sync failed: Cannot read properties of null (reading 'trim')\n";
    const { out } = await reproduce(ticket({ 'code_snippet.js': code, 'error.log': log }));
    for (const [from, to, result] of [
      ['sync failed', 'could not sync', 'FAILED_POST'],
      ['sync failed: ${error.message}', 'could not sync', 'FAILED_VARIATION'],
      ['city.trim()', "city === null ? 'unknown' : city.trim()", 'FAILED_UNPROVEN'],
    ])
      expect((await fix(out, code, from, to)).result, to).toBe(result);
  });

  it('does not stand in for the work of a fragment', async () => {
    const work = 'await db.save(customer.address.city);';
    const code = `const customer = await (await fetch('${API}/me')).json();\n${work}\n`;
    const log = trace("TypeError: Cannot read properties of null (reading 'city')", 'me.js:2');
    const { out } = await reproduce(ticket({ 'code_snippet.js': code, 'error.log': log }));
    expect((await fix(out, code, work, "console.log('skipping');")).result).toBe('FAILED_VARIATION');
    const saves = 'await db.save(customer.address === null ? null : customer.address.city);';
    expect((await fix(out, code, work, saves)).result).toBe('FAILED_UNPROVEN');
  });
});

describe.concurrent('a protocol that the mock does not speak', () => {
  it.each([
    [
      'a socket of its own',
      "const socket = require('net').connect(5432, 'db.shop.example', () => socket.write('\\0\\0\\0\\b'));\nsocket.on('error', () => {}).on('close', () => { throw new Error('Connection terminated'); });\n",
      'port 5432',
    ],
    [
      'an upgrade',
      `require('https').get('${API}/feed', { headers: { connection: 'upgrade', upgrade: 'websocket' } }, () => { throw new Error('Connection terminated'); });\n`,
      'websocket',
    ],
  ])('is our limit, and no reproduction: %s', async (_, code, named) => {
    const { missing } = await refuse(
      ticket({ 'code_snippet.js': code, 'error.log': trace('Error: Connection terminated', 'db.js:2') }),
    );
    expect(missing).toMatchObject([{ kind: 'unsupported_protocol', why: expect.stringContaining(named) }]);
  });
});
