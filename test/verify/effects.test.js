// Patches that make the error go away, and that only the effects of a run tell apart.
import { beforeAll, describe, expect, it } from 'vitest';
import { verifyBundle } from '../../src/verify/verify.ts';
import { LOCAL } from '../support/runners.js';
import { har, reproduced, ticket, trace, withPatch } from '../support/tickets.js';

const API = 'https://api.shop.example';

/** Each row is a name, what is replaced and by what, the result, and a part of its reason. */
function judges(files, rows) {
  let bundle;
  beforeAll(async () => {
    bundle = await reproduced(ticket(files));
  });
  it.each(rows)('%s', async (_, from, to, result, reason = '') => {
    const patched = withPatch(bundle, { 'repro/app/job.js': (code) => code.replace(from, to) });
    const verdict = await verifyBundle(patched, { runner: LOCAL, runs: 1 });
    expect([verdict.result, verdict.reason], verdict.reason).toEqual([result, expect.stringContaining(reason)]);
  });
}

describe('what became of the request that met the fault', () => {
  const CHECK = '  if (!response.ok)';
  const code = `const post = (path, body) => fetch('${API}' + path, { method: 'POST', body });
async function main() {
  await post('/notes', '{"text":"hello"}');
  let response = await post('/orders', '{"item":"cup"}');
${CHECK} throw new Error('no order today');
  console.log('done');
}
main();
`;
  const order = `response = await post('/orders', '{"item":"cup"}');`;
  const whenBusy = (handling) => [CHECK, `  if (response.status === 503) { ${handling} }\n${CHECK}`];
  const files = {
    'code_snippet.js': code,
    'error.log': trace('Error: no order today', 'main job.js:5'),
    'a.har': har([`POST ${API}/notes`, 201, {}], [`POST ${API}/orders`, 503, 'busy'], [`POST ${API}/orders`, 201, {}]),
  };

  judges(files, [
    ['it is sent again', ...whenBusy(order), 'VERIFIED'],
    ['it is left out', ...whenBusy("return console.log('done');"), 'FAILED_POST', 'POST /orders is not carried out'],
    [
      'it is sent again with no body',
      ...whenBusy("response = await post('/orders');"),
      'FAILED_POST',
      'without its body',
    ],
    [
      'its answer is made up',
      ...whenBusy('response = { ok: true };'),
      'FAILED_POST',
      'POST /orders is not carried out',
    ],
    [
      'everything is sent again',
      ...whenBusy(`await post('/notes', '{"text":"hello"}'); ${order}`),
      'FAILED_POST',
      'POST /notes is carried out twice, and not once',
    ],
    [
      'it is sent again without end',
      ...whenBusy(`while (response.status === 503) ${order}`),
      'FAILED_VARIATION',
      'never stops trying',
    ],
  ]);
});

describe('a connection that fails once', () => {
  const code = `const ping = () => fetch('${API}/beats', { method: 'POST', body: '{}' });
async function main() {
  const response = await ping().catch(function lost() { throw new Error('no beat today'); });
  if (!response.ok) throw new Error('not heard');
  console.log('done');
}
main();
`;
  const files = {
    'code_snippet.js': code,
    'error.log': trace('Error: no beat today', 'lost job.js:3'),
    'case.yaml': 'server: [{ request: POST /beats, fault: refused, times: 1 }]\n',
  };

  judges(files, [
    ['is made again', 'await ping()', 'await ping().catch(ping)', 'VERIFIED'],
    [
      'is shrugged off',
      'await ping()',
      'await ping().catch(() => ({ ok: true }))',
      'FAILED_POST',
      'POST /beats is not carried out',
    ],
  ]);
});

describe('where nothing states the result', () => {
  const code = `function load(order) {
  return order.lines.length;
}
try {
  console.log(load({}));
} catch (error) {
  console.error(error);
}
`;
  const log = trace("TypeError: Cannot read properties of undefined (reading 'length')", 'load job.js:2', 'job.js:5');
  const UNPROVEN = ['FAILED_UNPROVEN', 'nothing says that the result is right'];

  judges({ 'code_snippet.js': code, 'error.log': log }, [
    [
      'a patch that only stops logging the error is not proven',
      'console.error(error);',
      'error.seen = true;',
      ...UNPROVEN,
    ],
    ['nor is one that may be right', 'order.lines.length', 'order.lines?.length ?? 0', ...UNPROVEN],
    [
      'and one that gives undefined is wrong',
      'order.lines.length',
      'order.lines?.length',
      'FAILED_POST',
      'holds undefined',
    ],
  ]);
});
