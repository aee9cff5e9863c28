import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { treeOf } from '../../src/bundle/tree.ts';
import { scrubberFor, scrubFix } from '../../src/pipeline/emit/secrets.ts';
import { contentsOf } from '../capture/support.js';
import { connect } from '../mcp/support.js';
import { faultcase } from '../support/cli.js';
import { folder, freshPath, read, write } from '../support/files.js';
import { LOCAL } from '../support/runners.js';
import { nodeBundle } from '../support/tiny-bundles.js';
import { fake } from './support.js';

const KEY = `sk_live_${fake()}`;

describe.concurrent('no secret is', () => {
  it('in what measure saves or prints', async () => {
    const job = `console.log(require('node:fs').readFileSync('.env', 'utf8').slice(7), process.env.SHOP_TOKEN, process.argv[3]);
if (process.env.FAULTCASE_TRIAL === '1') throw new Error('${'long '.repeat(28)}${KEY} of lee@fakecorp.io');`;
    const cwd = folder({ 'job.js': job, '.env': `TENANT=${fake('env')}\n` });
    const flags = ['--runs', '2', '-o', 'evidence', '--env', `SHOP_TOKEN=${fake('named')}`];
    const ran = await faultcase(['measure', ...flags, '--', 'node', 'job.js', '--password', fake('word')], { cwd });
    const all = [ran.stdout, ran.stderr, ...Object.values(contentsOf(join(cwd, 'evidence')))].join('\n');
    expect([ran.exit, all.match(/FAKE\w*|fakecorp/g)]).toEqual([1, null]);
    expect(all).toContain('sk_live_Scrubbed');
  });

  it('in a report', async () => {
    const bundle = await nodeBundle(LOCAL);
    write(bundle, { 'repro/failing_test.mjs': read(bundle, 'repro/failing_test.mjs').replace('is wrong', KEY) });
    const reports = ['junit', 'markdown', 'sarif', 'html'].map((name) => [`--${name}`, freshPath()]);
    await faultcase(['verify', bundle, '--runner', LOCAL, '--runs', '1', ...reports.slice(0, 3).flat()]);
    await faultcase(['report', bundle, ...reports[3]]);
    for (const [, path] of reports) expect(read(path).match(/FAKE|Scrubbed/)?.[0]).toBe('Scrubbed');
  });

  it('in an archive', async () => {
    const [bundle, out] = [
      write(await nodeBundle(LOCAL), { 'repro/app/pay.js': `\nuse('${KEY}');` }),
      `${freshPath()}.tar`,
    ];
    const pack = (cwd) => faultcase(['pack', bundle, '-o', out, '--no-image', '--json'], { cwd });
    expect([(await pack(folder())).json.error.message, existsSync(out)]).toEqual([
      expect.stringContaining('pay.js:2'),
      false,
    ]);
    expect((await pack(folder({ 'faultcase.yaml': 'scrub: { allow: [pay.js] }' }))).exit).toBe(0);
  });

  it("in what a client's model is told", async () => {
    const bundle = write(await nodeBundle(LOCAL), { 'notes.md': `${KEY} in /home/lee` });
    const server = await connect(bundle);
    const page = await server.call('read_run', { path: '.', file: 'notes.md' });
    await server.close();
    expect([page.text, page.told]).toEqual(Array(2).fill(expect.stringMatching(/sk_live_Scrubbedx+1 in \/home\/lee/)));
  });
});

it('a later patch keeps what an older bundle holds, and gets the stand-ins that it has', async () => {
  const bundle = treeOf({
    'repro/app/a.js': "send('+44 20 7946 0958');\nlogin('Scrubbedxxxxxxxxx1');\n",
    'analysis/evidence.json': JSON.stringify({
      format_version: 1,
      facts: [],
      inferred: [],
      scrubbed: [{ kind: 'password', file: 'a.js', line: 2, stand_in: 'Scrubbedxxxxxxxxx1' }],
    }),
  });
  const diff = (password, to) =>
    ` send('+44 20 7946 0958');\n-login('${password}');\n+login('${password}', '${to}');\n`;
  const fix = { name: 'fix.patch', bytes: Buffer.from(diff('fake horse battery', 'lee@fakecorp.io')) };
  const { bytes } = scrubFix(fix, await scrubberFor(bundle, fix, {}));
  expect(String(bytes).replace(/user\d+/, 'user')).toBe(diff('Scrubbedxxxxxxxxx1', 'user@scrubbed.example'));
});
