import { expect, it } from 'vitest';
import { refusalSchema } from '../../src/bundle/refusal.ts';
import { replyToRefusal } from '../../src/pipeline/emit/refusal-reply.ts';
import { composeRefusal } from '../../src/pipeline/refuse.ts';
import { requireSufficient } from '../../src/pipeline/ticket/gate/gate.ts';
import { Refused } from '../../src/pipeline/ticket/gate/refusal.ts';
import { har, trace } from '../support/tickets.js';
import { evidenceOf } from './evidence-support.js';

async function refusalOf(files) {
  const evidence = await evidenceOf(files);
  try {
    requireSufficient(evidence);
  } catch (error) {
    if (error instanceof Refused) return refusalSchema.parse(composeRefusal(error, evidence));
    throw error;
  }
}
const kindsOf = async (files) => (await refusalOf(files)).missing.map(({ kind }) => kind);
const logOf = (headline) => `${trace(headline, 'load job.js:2')}\nNode.js v20.11.1\n`;
const RESET = 'Error: read ECONNRESET';
const UNMATCHED = { kind: 'no_matching_fault', why: 'Nor did it with http_503.', how_to_collect: 'State it.' };
const ALL = ['reproduction_frequency', 'network_topology', 'timing_config', 'retry_config'];
const without = (kind) => ALL.filter((each) => each !== kind);

it.each([
  [RESET, 'It fails.', ALL],
  [RESET, "It fails, and I don't know whether we have a proxy.", ALL],
  [RESET, 'About 1 in 200 calls fails.', without('reproduction_frequency')],
  [RESET, 'All traffic leaves through a Squid proxy.', without('network_topology')],
  [RESET, 'Our timeout is 20 seconds.', without('timing_config')],
  [RESET, 'We have maxRetries set to 2.', without('retry_config')],
  ['TypeError: x is not a function', 'It fails.', []],
  ['TypeError: x is not a function', 'It fails now and then.', ['reproduction_frequency']],
  ['Error: Request failed with status code 422', 'It fails.', ['response_body', 'request_payload']],
  ['Error: Request failed with status code 404', 'The body is `{"error": "gone"}`.', []],
  ['Error: Request failed with status code 403', 'It fails.', ['response_body', 'credentials_scope']],
  ['Error: Request failed with status code 503', 'It fails.', ['response_body', 'retry_config']],
])('with no code, %j and %j also call for %j', async (headline, ticket, kinds) => {
  expect(await kindsOf({ 'ticket.md': ticket, 'error.log': logOf(headline) })).toEqual(['code_snippet', ...kinds]);
});

it('asks for no response that was recorded, and no setting that whole code shows', async () => {
  const recorded = har(['GET https://api.shop.example/a', 404, { error: 'gone' }]);
  expect(await kindsOf({ 'error.log': logOf('Error: HTTP 404'), 'a.har': recorded })).toEqual(['code_snippet']);
  const inSdk = `${trace(RESET, 'get node_modules/shop/index.js:1', 'job.js:1')}\nNode.js v20.11.1\n`;
  const evidence = await evidenceOf({ 'error.log': inSdk, 'job.js': "require('shop').get();\n" });
  expect(composeRefusal(new Refused(UNMATCHED), evidence).missing.map(({ kind }) => kind)).toEqual([
    'no_matching_fault',
    'reproduction_frequency',
    'network_topology',
  ]);
});

it('asks for a recording and nothing that it answers, and for nothing once it has one', async () => {
  const evidence = await evidenceOf({ 'error.log': logOf(RESET) });
  const replyTo = (given) => replyToRefusal(composeRefusal(new Refused(UNMATCHED), given));
  expect(replyTo(evidence)).toContain('\nnode --require ./faultcase-record.cjs your-script.js\n');
  expect(replyTo(evidence)).not.toMatch(/http_503|\?/);
  expect(replyTo({ ...evidence, recording: {} })).toMatch(/^(?!.*record).*need not send anything more/s);
});

it('asks at once for the error, a file, the packages and the runtime', async () => {
  expect(await kindsOf({ 'job.js': "require('shop').get(require('./keys'));\n" })).toEqual([
    'error_traceback',
    'source_file',
    'sdk_versions',
    'runtime_version',
  ]);
});

it.each([
  ['Java', 'java'],
  ['Go', 'go'],
  ['Ruby', 'ruby'],
  ['PHP', 'php'],
  ['Rust', 'rust'],
  ['C#', 'csharp'],
])('asks nothing of a customer who writes %s', async (name, label) => {
  const refusal = await refusalOf({ 'ticket.md': `It breaks.\n\n\`\`\`${label}\nshop.get()\n\`\`\`\n` });
  expect(refusal.missing).toMatchObject([{ kind: 'unsupported_language', why: expect.stringContaining(name) }]);
  expect(replyToRefusal(refusal)).toContain('need not send anything more');
});

it('carries the signature of a trace that it cannot bundle', async () => {
  const { missing, signature } = await refusalOf({
    'error.log': 'Exception in thread "main" java.lang.IllegalStateException: no\n\tat shop.Main.main(Main.java:3)\n',
    'Main.java': '// Java 17\nclass Main {}',
  });
  expect(missing.map(({ kind }) => kind)).toEqual(['unsupported_language']);
  expect(signature).toMatchObject({
    exception_type: 'java.lang.IllegalStateException',
    top_frames: [['app/shop/Main', 'main']],
  });
});
