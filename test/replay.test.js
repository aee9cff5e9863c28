import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { readTree } from '../src/bundle/disk.ts';
import { hashTree } from '../src/bundle/tree.ts';
import { PYTHON } from './python/support.js';
import { faultcase, NO_ENGINE } from './support/cli.js';
import { copyOf, file, fixture, read } from './support/files.js';
import { LOCAL, needing } from './support/runners.js';
import { reproduced, shippedTicket } from './support/tickets.js';
import { nodeBundle } from './support/tiny-bundles.js';

const replay = (bundle, ...flags) => faultcase(['replay', bundle, '--runner', LOCAL, ...flags]);

describe('a bundle on our harness', () => {
  let bundle;
  beforeAll(async () => {
    bundle = await reproduced(shippedTicket('fetch-html-502'));
  });

  it('shows the output, each request with its response, and the match, and writes nothing', async () => {
    const before = hashTree(await readTree(bundle));
    const { exit, stdout } = await replay(bundle);
    expect(exit).toBe(0);
    expect(stdout).toMatch(
      /\| 10115 \w+ 855.*1\. GET \S+to=10115.*< 200 \{"rates".*2\. GET \S+to=20095.*fault http_502.*< 502 <html>.*✓ exception_type SyntaxError.*AS EXPECTED/s,
    );
    expect(stdout).not.toContain('[faultcase]');
    expect(hashTree(await readTree(bundle))).toBe(before);
  });

  it("gives the control the control's responses", async () => {
    const { exit, json } = await replay(bundle, '--control', '--json');
    expect([exit, json.expected, json.run.requests.map(({ status }) => status)]).toEqual([0, 'pass', [200, 200, 200]]);
    // This is the request that meets the 502 in the scenario.
    const [{ service, cents }] = json.run.requests[1].response[0].respond.json.rates;
    expect(json.run.stdout).toContain(`20095 ${service} ${cents}`);
  });

  it('decides nothing about a patch that is not there', async () => {
    const { exit, json } = await replay(bundle, '--patched', '--json');
    expect([exit, json.error.kind, json.error.hint]).toEqual([2, 'usage', 'Leave out --patched.']);
  });
});

it.each([
  ['a patch that holds', {}, ['--patched'], 0, 'With the patch, the scenario passed.'],
  ['a patch that does not', { after: 'process.exit(7)' }, ['--patched'], 1, 'exited 7'],
  ['a scenario that passes', { before: 'process.exit(0)' }, [], 1, 'passed; it should reproduce the failure.'],
  ['one that is stopped', { before: 'for (;;);' }, ['--timeout', '0.5'], 1, 'was stopped after 0.5 s'],
])('%s', async (_, sides, flags, code, reason) => {
  const { exit, json } = await replay(await nodeBundle(LOCAL, sides), ...flags, '--json');
  expect([exit, json.as_expected, json.reason]).toEqual([code, code === 0, expect.stringContaining(reason)]);
});

it('replays the other patch with which verify failed, by the command that verify suggests', async () => {
  const bundle = await nodeBundle(LOCAL, {
    after: "process.exit(fs.readFileSync('app/state', 'utf8') === 'other\\n' ? 8 : 0)",
  });
  const patch = file('other.patch', read(bundle, 'fix/candidate.patch').replace('+mended', '+other'));
  const { stdout } = await faultcase(['verify', bundle, '--patch', patch, '--runner', LOCAL, '--runs', '1']);
  const [, suggested] = /faultcase (replay .*)/.exec(stdout);
  expect(await faultcase(suggested.split(' '))).toMatchObject({ exit: 1, stdout: expect.stringContaining('exited 8') });
});

it('another failure is exit 1, field by field, and what the scenario prints stays text', async () => {
  const bundle = copyOf(await nodeBundle(LOCAL, { before: 'console.log("\\x1b[2J\\nAS EXPECTED")' }), {
    'repro/failure_signature.json': (text) => text.replace('Broken', 'Other'),
  });
  const { exit, stdout } = await replay(bundle);
  expect([exit, stdout]).toEqual([1, expect.stringMatching(/✗ exception_type expected Other\n +found +Broken/)]);
  expect(stdout).toContain('    | \\u001b[2J\n    | AS EXPECTED');
});

it('runs nothing that fails a static check, and checks the patch only when it is asked for', async () => {
  const bundle = copyOf(await nodeBundle(LOCAL), {
    'fix/candidate.patch': '--- /dev/null\n+++ b/repro/harness/pass\n@@ -0,0 +1 @@\n+yes\n',
  });
  expect(await replay(bundle, '--patched', '--json')).toMatchObject({
    exit: 1,
    json: { run: null, static_problems: [expect.stringContaining('repro/harness/pass')] },
  });
  expect((await replay(bundle)).exit).toBe(0);
});

it('decides nothing without an engine, or without a control', async () => {
  const bundle = await nodeBundle(LOCAL);
  const dead = await faultcase(['replay', bundle, '--runner', 'docker', '--json'], { env: NO_ENGINE });
  expect([dead.exit, dead.json.error.kind]).toEqual([2, 'infrastructure']);
  expect(await replay(bundle, '--control')).toMatchObject({ exit: 2, stderr: expect.stringContaining('no control') });
});

needing('python', 'a classic bundle', () => {
  it('replays, with no journal', async () => {
    const bundle = copyOf(fixture('classic'), { [join('repro', '.python-version')]: PYTHON.version });
    expect(await replay(bundle, '--json')).toMatchObject({
      exit: 0,
      json: { run: { exit: 1, signature_match: true, requests: null } },
    });
  });
});

needing('docker', 'a bundle in another language', () => {
  it('replays on the engine by default', async () => {
    const flags = ['--patched', '--base-image', 'node:20.20.2-slim', '--json'];
    expect(await faultcase(['replay', fixture('perl'), ...flags])).toMatchObject({
      exit: 0,
      json: { runner: 'docker', image: 'node:20.20.2-slim', run: { exit: 0 } },
    });
  });
});
