import { expect, test } from 'vitest';
import { run } from '../support/cli.js';
import { freshPath } from '../support/files.js';
import { LOCAL } from '../support/runners.js';
import { ticket, trace } from '../support/tickets.js';
import { inBothLanguages, OK, SOURCE } from './programs.js';

const LOCAL_URL = 'http://localhost:8123/';
const FETCH = {
  node: `console.log(await (await fetch('${LOCAL_URL}')).text());`,
  python: `from urllib.request import urlopen\nprint(urlopen('${LOCAL_URL}').read().decode())`,
};

inBothLanguages((play) => {
  test('thousands of routes and hosts fit, and a local one among them is still mocked', async () => {
    const hosts = Array.from({ length: 20_000 }, (_, i) => (i % 2 ? `tenant-${i}.shop.example` : 'localhost:8123'));
    const routes = hosts.map((host) => ({ match: { host }, script: [OK], source: SOURCE }));
    const { exit, stdout } = await play(FETCH, { fixture: { routes } });
    expect([exit, stdout.trim()]).toEqual([0, 'ok']);
  });
});

test('a harness that breaks is not blamed on the customer', async () => {
  const input = ticket({
    'code_snippet.js': "throw new Error('no region');\n",
    'error.log': trace('Error: no region', 'start.js:1'),
    'case.yaml': `env: { REGIONS: "${'eu '.repeat(400_000)}" }\n`,
  });
  expect(await run([input, '-o', freshPath(), '--runner', LOCAL])).toMatchObject({
    exit: 2,
    json: { error: { kind: 'infrastructure', message: expect.stringContaining('E2BIG') } },
  });
});
