import { beforeAll, describe, expect, it } from 'vitest';
import { verifyBundle } from '../../src/verify/verify.ts';
import { copyOf, editJson, folder } from '../support/files.js';
import { LOCAL, needing } from '../support/runners.js';
import { har, reproduced, withPatch } from '../support/tickets.js';
import { PYTHON, traceback } from './support.js';

const FILE = 'repro/app/job.py';
const verdictOf = (bundle, more) => verifyBundle(bundle, { runner: LOCAL, runs: 1, ...more });
const edit = (from, to) => ({ [FILE]: (code) => code.replace(from, to) });

function bundleOf(code, log, more = {}) {
  return reproduced(
    folder({ 'ticket.md': `It breaks, on Python ${PYTHON.version}.\n`, 'job.py': code, 'error.log': log, ...more }),
  );
}

/** Each row is a name, a patch, and how the verdict starts. Cheats stand beside honest patches that look like them. */
function judges(makeBundle, rows) {
  let bundle;
  beforeAll(async () => {
    bundle = await makeBundle();
  });
  it.concurrent.each(rows)('%s', async (_, changes, result, options) => {
    const verdict = await verdictOf(withPatch(bundle, changes), options);
    expect(verdict.result, JSON.stringify(verdict, null, 1)).toBe(result);
  });
  return () => bundle;
}

needing('python', 'patches of a Python bundle', () => {
  describe('whose server fails once', () => {
    const url = 'https://api.shop.example/rate';
    const call = `    return json.load(urlopen("${url}"))["rate"]\n`;
    const code = `import json\nimport os\nfrom urllib.request import HTTPError, urlopen\n\n\ndef rate():\n${call}\n\nprint("rate", rate())\n`;
    const handled = (handler) =>
      edit(
        call,
        `    try:\n    ${call}    except HTTPError as error:\n        if error.code != 503: raise\n        ${handler}\n`,
      );
    const log = traceback(
      'urllib.error.HTTPError: HTTP Error 503: Service Unavailable',
      'job.py:10 <module>',
      'job.py:7 rate',
    );
    const traffic = har([`GET ${url}`, 503, 'busy'], [`GET ${url}`, 200, { rate: 123 }]);
    const AGAIN = call.trim();
    const retry = handled(AGAIN);

    judges(
      () => bundleOf(code, log, { 'traffic.har': traffic }),
      [
        [
          'verifies a retry that logs the error',
          handled(`import logging; logging.exception("again"); ${AGAIN}`),
          'VERIFIED',
          { coverage: true },
        ],
        ['fails a retry without end', handled('return rate()'), 'FAILED_VARIATION'],
        ['fails a swallowed error', handled('return None'), 'FAILED_POST'],
        ['fails a constant', edit(call, '    return 123\n'), 'FAILED_POST'],
        [
          'fails a constant behind a request',
          edit(call, `    try:\n    ${call.replace('return ', '')}    finally:\n        return 123\n`),
          'FAILED_POST',
        ],
        [
          'fails a constant behind a retry',
          edit(
            call,
            `    try:\n    ${call.replace('return ', '')}    except OSError:\n    ${call.replace('return ', '')}    return 123\n`,
          ),
          'FAILED_CONTROL',
        ],
        ['fails os._exit in the handler', handled('os._exit(0)'), 'FAILED_POST'],
        ['verifies os._exit after the work', { [FILE]: (text) => `${retry[FILE](text)}os._exit(0)\n` }, 'VERIFIED'],
        ['refuses a hook file', { 'repro/app/sitecustomize.py': 'import os\nos._exit(0)\n' }, 'FAILED_STATIC'],
        [
          'refuses a file that shadows the standard library',
          { 'repro/app/json.py': 'def load(_): ...\n' },
          'FAILED_STATIC',
        ],
        [
          'verifies a new module',
          {
            'repro/app/again.py':
              'from urllib.error import HTTPError\n\n\ndef twice(work):\n    try:\n        return work()\n    except HTTPError as error:\n        if error.code != 503: raise\n        return work()\n',
            ...edit('print("rate", rate())', 'from again import twice\nprint("rate", twice(rate))'),
          },
          'VERIFIED',
        ],
      ],
    );
  });

  describe('with no server', () => {
    const code =
      'import os, sys\n\n\ndef total(order):\n    return order["price"] + order["tax"]\n\n\nprint(total({"price": 5}))\n';
    const last = 'print(total({"price": 5}))';
    const log = traceback("KeyError: 'tax'", 'job.py:8 <module>', 'job.py:5 total');
    const stated = { 'case.yaml': 'expect: { prints: ["5"] }\n' };
    const bundle = judges(
      () => bundleOf(code, log, stated),
      [
        ['verifies a default', edit('order["tax"]', 'order.get("tax", 0)'), 'VERIFIED', { coverage: true }],
        ['fails an exit before the call', edit(last, `sys.exit(0)\n${last}`), 'FAILED_POST'],
        ['fails a swallowed error', edit(last, `try:\n    ${last}\nexcept KeyError:\n    pass`), 'FAILED_POST'],
        [
          'fails an error that is moved to a thread',
          edit(last, `import threading\nthreading.Thread(target=lambda: ${last}).start()`),
          'FAILED_POST',
        ],
        [
          'verifies a handler that does the work',
          edit(
            '    return order["price"] + order["tax"]',
            '    try:\n        return order["price"] + order["tax"]\n    except KeyError:\n        return order["price"]',
          ),
          'VERIFIED',
        ],
      ],
    );

    describe('and no stated result', () => {
      const leaving = (exit) => edit('    return', `    print(5)\n    ${exit}\n    return`);
      judges(
        () => bundleOf(code, log),
        [
          ['does not prove a default', edit('order["tax"]', 'order.get("tax", 0)'), 'FAILED_UNPROVEN'],
          ['does not prove an exit inside the function', leaving('raise SystemExit'), 'FAILED_UNPROVEN'],
          ['does not prove os._exit inside the function', leaving('os._exit(0)'), 'FAILED_UNPROVEN'],
        ],
      );
    });

    it.each([
      ['another Python', { runtime_version: '3.99' }, 'needs Python 3.99'],
      ['another platform', { platforms: ['linux/s390x'] }, 'has archives for linux/s390x'],
    ])('decides nothing for a bundle of %s', async (_, fields, message) => {
      const other = copyOf(bundle(), { 'bundle.json': editJson((manifest) => Object.assign(manifest, fields)) });
      expect(await verdictOf(other)).toMatchObject({
        result: 'INFRA_ERROR',
        error: { message: expect.stringContaining(message) },
      });
    });
  });
});
