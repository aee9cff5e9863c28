import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { faultcase, NO_ENGINE } from '../support/cli.js';
import { fixture, folder, read, write } from '../support/files.js';
import { LOCAL } from '../support/runners.js';
import { shippedTicket } from '../support/tickets.js';
import { nodeBundle } from '../support/tiny-bundles.js';
import { connect } from './support.js';

let root;
let server;
const add = (name, from) => cpSync(from, join(root, name), { recursive: true });

beforeAll(async () => {
  root = folder({
    'faultcase.yaml': `runner: ${LOCAL}\n`,
    'fix.patch': read(fixture('tickets/fetch-html-502/fix.patch')),
  });
  add('ticket', shippedTicket('fetch-html-502'));
  add('vague', shippedTicket('refuse-versions-only'));
  server = await connect(root, { env: NO_ENGINE });
});
afterAll(() => server.close());

it.each(['legacy', 'auto'])('lists its tools to a client that negotiates as %s', async (mode) => {
  const { client, call, close } = await connect(root, { client: { versionNegotiation: { mode } } });
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name).join()).toBe(
    'run,verify,replay,report,signature,compare,list_runs,read_run,suite_check,suite_match,suite_list,suite_add,pack,unpack,measure,minimize,bisect',
  );
  const readOnly = tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => name);
  expect(readOnly).toEqual(['replay', 'compare', 'list_runs', 'read_run', 'suite_match', 'suite_list', 'bisect']);
  expect(tools[0].inputSchema).toMatchObject({
    required: ['out'],
    properties: { runner: { enum: ['docker', 'sandbox', 'auto'] } },
  });
  expect(await call('signature', { log: 'ticket' })).toMatchObject({ exit: 0 });
  expect(await call('signature', { log: 'ticket', out: `${mode}.json` })).toMatchObject({
    notices: [expect.stringMatching(/^Wrote the signature to /)],
  });
  await close();
});

it('takes a ticket to a verified fix, telling of its progress', async () => {
  const { call } = server;
  const heard = [];
  const made = await call(
    'run',
    { inputs: ['ticket'], out: 'runs/a', repro_only: true },
    { onprogress: (event) => heard.push(event) },
  );
  expect(made).toMatchObject({ exit: 0, outcome: 'bundle', out: 'runs/a', runner: LOCAL, runs_per_phase: 1 });
  expect(heard.map(({ message }) => message).join()).toMatch(/Reading the ticket.*Before the patch/);
  expect(heard.map(({ progress }) => progress)).toEqual(heard.map((_, i) => i + 1));

  const { run } = await call('replay', { bundle: 'runs/a' });
  expect(run.requests.map(({ status }) => status)).toEqual([200, 502]);
  expect(await call('run', { out: 'runs/a', resume: true, patch: 'fix.patch' })).toMatchObject({
    exit: 0,
    told: expect.stringMatching(/^VERIFIED /m),
  });
  expect(await call('run', { inputs: ['vague'], out: 'runs/b' })).toMatchObject({ exit: 3, outcome: 'refusal' });
  expect(await call('run', { inputs: ['vague'], out: 'runs/b', force: true })).toMatchObject({ exit: 3 });

  expect((await call('list_runs', { folder: 'runs' })).runs).toMatchObject([
    { path: 'runs/a', kind: 'bundle', result: 'VERIFIED', stale: false },
    { path: 'runs/b', kind: 'refusal', reason: expect.stringContaining('error_traceback') },
  ]);
  expect((await call('read_run', { path: 'runs/a', file: 'patch' })).text).toBe(
    read(root, 'runs/a/fix/candidate.patch'),
  );
  expect((await call('read_run', { path: 'runs/b' })).file).toBe('missing_info.json');
  write(root, { 'runs/a/fix/candidate.patch': (text) => `${text}\n` });
  expect(await call('list_runs', { folder: 'runs', limit: 1 })).toMatchObject({
    runs: [{ stale: true }],
    total: 2,
    next_offset: 1,
  });
});

it("gives what the command's --json gives", async () => {
  for (const [name, input, args] of [
    ['signature', { log: 'ticket' }, ['ticket']],
    ['signature', { log: 'vague' }, ['vague']],
    ['compare', { a: 'ticket', b: 'ticket' }, ['ticket', 'ticket']],
    ['verify', { bundle: 'nowhere' }, ['nowhere']],
  ]) {
    const { told, ...result } = await server.call(name, input);
    const { exit, json } = await faultcase([name, ...args, '--json'], { cwd: root });
    expect(result).toEqual({ exit, ...json });
  }
});

it('a verdict that does not hold is a result, and a dead engine an error', async () => {
  add('wrong', await nodeBundle(LOCAL, { after: 'process.exit(1)' }));
  expect(await server.call('verify', { bundle: 'wrong', write: false })).toMatchObject({
    exit: 1,
    result: 'FAILED_POST',
  });
  expect(existsSync(join(root, 'wrong/fix/verification.json'))).toBe(false);
  expect(await server.call('verify', { bundle: 'wrong', runner: 'docker' })).toMatchObject({
    exit: 2,
    error: { kind: 'infrastructure' },
  });
});

it('keeps the start and the end of a flood', async () => {
  const before = 'await new Promise((done) => process.stdout.write("first" + "x".repeat(3e6) + "last", done))';
  add('loud', await nodeBundle(LOCAL, { before }));
  expect(await server.call('replay', { bundle: 'loud' })).toMatchObject({
    exit: 0,
    truncated: true,
    run: { stdout: expect.stringMatching(/^firstx+\[\.\.\. \d+ characters left out \.\.\.\]x+last$/) },
    told: expect.stringContaining('AS EXPECTED'),
  });
});

it.each([
  ['verify', { bundle: 'wrong', runner: 'host' }, 'runner: '],
  ['run', { inputs: ['ticket'], out: 'o', adapter: 'anthropic' }, 'adapter'],
  ['verify', { bundle: 'wrong', runs: 0 }, 'runs: '],
  ['verify', { bundle: 'wrong', ['k'.repeat(200_000)]: 1 }, 'Unrecognized key'],
  ['run', { inputs: ['vague'], out: 'ticket', force: true }, 'is not an earlier result'],
  ['signature', { log: 'ticket', out: 'faultcase.yaml' }, 'faultcase.yaml already exists.'],
  ['read_run', { path: '.', file: 'faultcase.yaml' }, 'neither a bundle nor a refusal'],
  ['read_run', { path: 'wrong', file: '../faultcase.yaml' }, 'holds no ../faultcase.yaml'],
  ['list_runs', { folder: 'nowhere' }, 'nowhere is not a folder'],
])('%s refuses wrong usage (%#)', async (name, input, message) => {
  expect((await server.call(name, input)).error).toMatchObject({
    kind: 'usage',
    message: expect.stringContaining(message),
  });
});
