import { expect, it } from 'vitest';
import { verify } from '../support/cli.js';
import { copyOf, fixture } from '../support/files.js';
import { LOCAL, needing } from '../support/runners.js';
import { withPatch } from '../support/tickets.js';

const FLAGS = ['--base-image', 'node:20.20.2-slim', '--runs', '1'];

needing('docker', 'a Perl bundle, written by the run contract alone', () => {
  it('verifies, and the verdict says on which base and by whose judgement', async () => {
    const { exit, json } = await verify([copyOf(fixture('perl')), ...FLAGS]);
    expect([exit, json.result, json.oracle, json.image]).toEqual([0, 'VERIFIED', 'asserted', 'node:20.20.2-slim']);
    const having = (wanted) => json.guards.filter(({ status }) => status === wanted).map(({ name }) => name);
    expect(having('flagged')).toEqual(['our_harness', 'own_base_image']);
    expect(having('passed')).toEqual(expect.arrayContaining(['needs_customer_code', 'needs_patch_to_run']));
  });

  it('does not verify with a wrong fix', async () => {
    const wrong = withPatch(fixture('perl'), { 'repro/app/Stats.pm': (text) => text.replace('$sum / @_', '0') });
    expect(await verify([wrong, ...FLAGS])).toMatchObject({
      exit: 1,
      json: { reason: expect.stringContaining('wrong average') },
    });
  });
});

it('a runner that reads no Dockerfile decides nothing about it', async () => {
  const { exit, json } = await verify([copyOf(fixture('perl')), '--runner', LOCAL]);
  expect([exit, json.error.hint]).toEqual([2, 'Use `--runner docker`.']);
});
