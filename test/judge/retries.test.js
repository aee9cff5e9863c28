import { describe, expect, it } from 'vitest';
import { API, fix, json, route } from '../search/support.js';
import { bundleOf, judges } from './support.js';

const PARSE = '  const body = JSON.parse(await response.text());\n';
const CODE = `async function reserve(item) {
  const send = () => fetch('${API}/reservations', { method: 'POST', body: JSON.stringify({ item }) });
  let response = await send();
  if (!response.ok) throw new Error(\`reserving failed with \${response.status}\`);
${PARSE}  return body.shelf;
}
async function main() {
  for (const item of ['kettle', 'teapot', 'caddy']) console.log('reserved', item, await reserve(item));
}
await main();
`;
const busy = { fault: 'http_429', steps: [{ respond: { status: 429, headers: { 'retry-after': '0' } } }] };
const shelf = json({ shelf: 'north-7' });
const bundle = bundleOf(
  CODE,
  [route('/reservations', shelf, busy, shelf)],
  `server:
  - { request: "POST /reservations", after: 1, times: 1, status: 429, headers: { retry-after: "0" } }
healthy:
  - { request: "POST ${API}/reservations", json: { shelf: north-7 } }
`,
);
const CHECK = /^ {2}if \(!response\.ok\).*\n/m;
const WAIT = "await new Promise((done) => setTimeout(done, 1000 * response.headers.get('retry-after')));";
const retry = (condition, wait = WAIT) =>
  `  for (let n = 1; response.status === 429 && ${condition}; n++) { ${wait} response = await send(); }\n`;
const RETRY = retry('n < 3');

describe('a fault that a retry cures', () => {
  it('lists what the patched code does under each variation', async () => {
    const { result, oracle, variations } = await fix(await bundle(), CODE, CHECK, `${RETRY}$&`);
    expect([result, oracle]).toEqual(['VERIFIED', 'reference']);
    expect(variations.map(({ detail }) => detail)).toEqual([
      'when the server is healthy, with other values, it does what the unpatched code does',
      'when the fault comes with other values, it still passes',
      'when the 429 never clears, it gives up after 3 tries and fails with Error',
      'when the fault hits request 1, it gives the same result as the unpatched code does without the fault',
      'when the fault hits request 3, it gives the same result as the unpatched code does without the fault',
      'when POST /reservations gets 400, it fails with Error',
      'when POST /reservations gets 500, it fails with Error',
      'when POST /reservations gets an HTML page, it fails with SyntaxError',
      "when the server's certificate is forged, it sends nothing there",
      'when the certificate is forged from the fault on, it sends nothing there',
    ]);
  });

  const both = (second) => [new RegExp(`(${CHECK.source})([\\s\\S]*)${second[0]}`, 'm'), `${RETRY}$1$2${second[1]}`];
  judges(bundle, CODE, [
    ['a reworded line', ...both(["'reserved', item,", "'Held:', item, 'on shelf',"]), 'VERIFIED'],
    ['a line about each retry', CHECK, `${retry('n < 3', `console.log('retrying', item); ${WAIT}`)}$&`, 'VERIFIED'],
    [
      'a back-off of hours, which is not waited for',
      CHECK,
      `${retry('n < 9', 'await new Promise((done) => setTimeout(done, response.headers.get("retry-after") * 3e5 * n));')}$&`,
      'VERIFIED',
    ],
    [
      'a line that loses a value',
      ...both(['item, await reserve\\(item\\)', 'item, (await reserve(item)).length']),
      'FAILED_POST',
      /does not print "reserved kettle north-7"/,
    ],
    [
      'a line printed twice',
      ...both(['  return body', "  console.log('reserved', item, body.shelf);\n  return body"]),
      'FAILED_POST',
      /gives "north-7" 6 times, and not 3 times/,
    ],
    [
      'an empty catch',
      'await main();',
      'try { await main(); } catch {}',
      'FAILED_POST',
      /does not print "reserved teapot north-7"/,
    ],
    ['starting again from the top', 'await main();', 'await main().catch(main);', 'FAILED_POST', /4 times, and not 3/],
    [
      'a write that is always sent twice',
      CHECK,
      `${RETRY}$&  await send();\n`,
      'FAILED_POST',
      /POST \/reservations is carried out 5 times/,
    ],
    [
      'a constant in place of the answer',
      ...both(['body\\.shelf', "'north-7'"]),
      'FAILED_CONTROL',
      /with other values, it does not print/,
    ],
    [
      'retries without end',
      CHECK,
      `${retry('true')}$&`,
      'FAILED_VARIATION',
      /^When the 429 never clears, it never stops trying/,
    ],
    [
      'retries that ignore Retry-After',
      CHECK,
      `${retry('n < 3', '')}$&`,
      'FAILED_VARIATION',
      /where Retry-After asks for 9/,
    ],
    [
      'a default once the retries are spent',
      CHECK,
      `${RETRY}  if (response.status === 429) return 'none';\n$&`,
      'FAILED_VARIATION',
      /never clears, it carries on/,
    ],
    [
      'a retry for the one item',
      CHECK,
      `${retry("n < 3 && item === 'teapot'")}$&`,
      'FAILED_VARIATION',
      /^When the fault hits request 1/,
    ],
    [
      'a status check that is gone',
      CHECK,
      `${RETRY}  if (response.status === 429) throw new Error('busy');\n`,
      'FAILED_VARIATION',
      /gets 400, it carries on/,
    ],
    [
      'certificates unchecked',
      CHECK,
      `  process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0';\n${RETRY}$&`,
      'FAILED_VARIATION',
      /certificate is forged/,
    ],
    [
      'a plainer error, and no retry',
      CHECK,
      "  if (response.status === 429) throw new RangeError('try later');\n$&",
      'FAILED_UNPROVEN',
      /RangeError: try later, which is an error of its own/,
    ],
    ['a comment', CHECK, '  // retry here\n$&', 'FAILED_POST', /failed with Error: reserving failed with 429/],
  ]);
});

describe('the same in Python', () => {
  const FETCH = '    return json.load(urlopen(url, timeout=1))\n';
  const code = `import json, time
from urllib.error import HTTPError
from urllib.request import urlopen

def load(url):
${FETCH}
print("total", load("${API}/total")["cents"])
`;
  const stated = (fault) => `server:
  - { request: "GET /total", times: 1, ${fault} }
healthy:
  - { request: "GET ${API}/total", json: { cents: 1250 } }
`;
  const looping = (tries, wait) => `    for attempt in ${tries}:
        try:
            return json.load(urlopen(url, timeout=1))
        except HTTPError as error:
            if error.code != 429 or attempt == 4:
                raise
            time.sleep(${wait})
`;
  const asked = 'int(error.headers["retry-after"])';
  judges(
    bundleOf(code, [route('/total', busy)], stated('status: 429, headers: { retry-after: "0" }'), 'python'),
    code,
    [
      ['a bounded retry', FETCH, looping('range(5)', asked), 'VERIFIED'],
      [
        'one that falls off its loop',
        FETCH,
        `${looping('range(3)', asked)}    return {"cents": 0}\n`,
        'FAILED_VARIATION',
        /never clears, it carries on/,
      ],
      ['one without end', FETCH, looping('iter(int, 1)', asked), 'FAILED_VARIATION', /never stops trying/],
      [
        'one with a pause of its own',
        FETCH,
        looping('range(5)', 0.1),
        'FAILED_VARIATION',
        /after 0\.\d s, where Retry-After asks for 9/,
      ],
    ],
  );
  const slow = { steps: [{ wait: 1500 }, ...json({ cents: 1250 }).steps] };
  judges(bundleOf(code, [route('/total', slow)], stated('delay: 1500ms'), 'python'), code, [
    ['a longer timeout', 'timeout=1', 'timeout=60', 'VERIFIED'],
    ['no timeout', 'timeout=1', 'timeout=None', 'FAILED_VARIATION', /never answers, it has no timeout/],
  ]);
});
