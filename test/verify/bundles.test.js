import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { faultcase, NO_ENGINE, run, verify } from '../support/cli.js';
import { copyOf, editJson, file, fixture, folder, freshPath, read, readJson } from '../support/files.js';
import { LOCAL, needing } from '../support/runners.js';
import { diffOf, shippedTicket, withPatch } from '../support/tickets.js';

const NAME = 'jsonwebtoken-string-payload';
const QUICK = ['--runner', LOCAL, '--runs', '1'];
const CODE = 'repro/app/invite.js';
const LOCKED = 'node_modules/jsonwebtoken';

let bundle;
beforeAll(async () => {
  bundle = freshPath();
  const input = copyOf(shippedTicket(NAME), { 'case.yaml': 'expect:\n  prints: ["176"]\n' });
  const { exit, json } = await run([input, '-o', bundle, '--patch', fixture('tickets', NAME, 'fix.patch'), ...QUICK]);
  expect(exit, json.reason).toBe(0);
});

describe('a broken bundle names the file and field, and needs no engine to say so', () => {
  const route = {
    match: {},
    script: [{ steps: [{ respond: { status: '200' } }] }],
    source: { kind: 'inferred', why: '' },
  };
  it.each([
    ['bundle.json', null, 'missing'],
    ['bundle.json', '{', 'not valid JSON'],
    [
      'bundle.json',
      editJson((value) => Object.assign(value, { limits: { memory_mb: 'lots' } })),
      'limits.memory_mb: expected number',
    ],
    ['bundle.json', `${'['.repeat(201)}${']'.repeat(201)}`, 'nested deeper than the fixed limit of 200'],
    [
      'repro/failure_signature.json',
      editJson((value) => delete value.exception_type),
      'exception_type: expected string',
    ],
    [
      'repro/failure_signature.json',
      editJson((value) => Object.assign(value, { message_regex: '(' })),
      'message_regex: not a valid pattern',
    ],
    [
      'repro/fixture.json',
      editJson(({ routes }) => routes.push(route)),
      'routes[0].script[0].steps[0].respond.status: expected number',
    ],
    ['repro/fixture.json', editJson((value) => Object.assign(value, { rutes: [] })), 'Unrecognized key: "rutes"'],
    ['repro/Dockerfile', (text) => text.replace(/@sha256:\w+/, ''), 'FROM: node:'],
    ['repro/Dockerfile', (text) => `${text}COPY --from=busybox:1 /bin/sh /sh\n`, 'FROM: busybox:1 is not pinned'],
    [
      'repro/Dockerfile',
      (text) => `${text}ADD https://files.example/a /a\n`,
      'ADD: https://files.example/a could download',
    ],
    [
      'repro/package-lock.json',
      editJson(({ packages }) => delete packages[LOCKED].integrity),
      `packages.${LOCKED}.integrity: missing`,
    ],
    ['repro/failing_test.mjs', null, 'missing'],
    ['fix/patch_target', 'everything', 'Invalid option'],
    ['fix/patch_target', null, 'missing'],
    ['fix/candidate.patch', null, 'missing'],
    ['fix/candidate.patch', '', 'holds no changes'],
  ])('%s: %#', async (path, change, problem) => {
    const { exit, json } = await verify([copyOf(bundle, { [path]: change })], { env: NO_ENGINE });
    expect([exit, json.result, json.pre]).toEqual([1, 'FAILED_STATIC', []]);
    expect(json.static_problems).toEqual([expect.stringContaining(`${path}: ${problem}`)]);
  });

  it.each([
    ['altered', 'junk', 'has another hash'],
    ['removed', null, 'is missing'],
  ])('an archive that was %s', async (_, change, problem) => {
    const { json } = await verify([copyOf(bundle, { 'repro/vendor/jsonwebtoken-9.0.2.tgz': change })], {
      env: NO_ENGINE,
    });
    expect(json.static_problems).toEqual([expect.stringContaining(`repro/vendor/jsonwebtoken-9.0.2.tgz ${problem}`)]);
  });

  it('a link, through which no verdict is written', async () => {
    const [copy, elsewhere] = [copyOf(bundle, { fix: null }), folder({ 'verification.json': 'mine' })];
    symlinkSync(elsewhere, join(copy, 'fix'));
    expect((await verify([copy], { env: NO_ENGINE })).json.static_problems).toEqual([
      expect.stringMatching(/^fix: a link/),
    ]);
    expect(read(elsewhere, 'verification.json')).toBe('mine');
  });
});

it.each([
  ['bundle.json', 'format_version'],
  ['repro/fixture.json', 'format_version'],
  ['repro/failure_signature.json', 'comparator_version'],
])('a newer %s gets a refusal and no verdict', async (path, field) => {
  const { exit, json } = await verify([
    copyOf(bundle, { [path]: editJson((value) => Object.assign(value, { [field]: 99 })) }),
  ]);
  expect([exit, json.error]).toMatchObject([2, { kind: 'usage', hint: 'Upgrade faultcase.' }]);
});

it('tries another patch, and --no-write runs, without changing the bundle', async () => {
  const copy = copyOf(bundle, { 'fix/verification.json': 'as it was' });
  const patch = file('other.patch', diffOf(bundle, { [CODE]: (text) => `${text}// nothing\n` }));
  const other = await verify([copy, '--patch', patch, ...QUICK]);
  const own = await verify([copy, '--no-write', ...QUICK]);
  expect([other.json.result, own.json.result, read(copy, 'fix/verification.json')]).toEqual([
    'FAILED_POST',
    'VERIFIED',
    'as it was',
  ]);
  expect(other.json.bundle_sha256).toBe(own.json.bundle_sha256);
  expect(other.json.patch_sha256).not.toBe(own.json.patch_sha256);
});

it('exits 1 for a bundle with no patch, and 0 only when less was asked for', async () => {
  const copy = copyOf(bundle, { fix: null });
  expect(await verify([copy, ...QUICK])).toMatchObject({
    exit: 1,
    json: { result: 'FAILED_NO_PATCH', reproduced: true },
  });
  expect(await verify([copy, '--repro-only', ...QUICK])).toMatchObject({
    exit: 0,
    json: { result: 'VERIFIED_REPRO_ONLY', fixed: null },
  });
});

it('calls a patch that works only by chance flaky', async () => {
  const chancy = (text) => text.replace('JSON.stringify(invite)', "require('node:crypto').randomInt(2) ? invite : ''");
  // Twenty runs agree by chance twice in a million.
  const { exit, json } = await verify([withPatch(bundle, { [CODE]: chancy }), '--runner', LOCAL, '--runs', '20']);
  const passed = json.post.filter((each) => each.exit === 0).length;
  expect([exit, json.result, json.reason]).toEqual([
    1,
    'FAILED_FLAKY',
    expect.stringContaining(`passed in ${passed} of 20 runs`),
  ]);
});

it('gives a patch that hangs to the scenario, with the reason', async () => {
  const { exit, json } = await verify([
    withPatch(bundle, { [CODE]: 'setInterval(() => {}, 1000);\n' }),
    ...QUICK,
    '--timeout',
    '6s',
  ]);
  expect([exit, json.result]).toEqual([1, 'FAILED_POST']);
  expect(json.reason).toMatch(/faultcase\.Hang|--timeout/);
});

needing('docker', '--base-image', () => {
  it("that lacks the runtime is not the bundle's fault", async () => {
    const { exit, json } = await verify([copyOf(bundle), '--base-image', 'python:3.11-slim', '--runs', '1']);
    expect([exit, json.reason]).toEqual([2, expect.stringContaining('does not run on python:3.11-slim')]);
  });
});

describe('a golden signature', () => {
  const log = read(fixture('tickets', NAME, 'input/customer_ticket.md'));
  const elsewhere = log.replaceAll('/srv/app/', 'C:\\work\\invites\\').replace(/:4:14/, ':41:9');
  const another = log.replace('invalid expiresIn option for string payload', 'secretOrPrivateKey must have a value');
  const goldenOf = async (text) => {
    const golden = freshPath();
    expect((await faultcase(['signature', file('error.log', text), '-o', golden])).exit).toBe(0);
    return golden;
  };

  it('from another machine verifies, and one of another bug does not', async () => {
    const same = await verify([copyOf(bundle), '--against', await goldenOf(elsewhere), ...QUICK]);
    expect(same).toMatchObject({ exit: 0, json: { same_bug: true } });
    const other = await verify([copyOf(bundle), '--against', await goldenOf(another), ...QUICK]);
    expect(other).toMatchObject({
      exit: 1,
      json: { result: 'FAILED_GOLDEN_MISMATCH', reproduced: true, same_bug: false, post: [] },
    });
  });

  it('is applied by its own comparator', async () => {
    const golden = {
      case_id: 'x',
      exception_type: 'Error',
      message_regex: '(?i)INVALID (?P<option>\\w+)',
      top_frames: [['*', 'sign']],
    };
    const exits = [];
    for (const comparator_version of [1, 2]) {
      exits.push(
        (await verify([copyOf(bundle), '--against', file('golden.json', { ...golden, comparator_version }), ...QUICK]))
          .exit,
      );
    }
    expect(exits).toEqual([1, 0]);
  });

  it("that is broken is the user's mistake, and not the bundle's", async () => {
    const { exit, json } = await verify([bundle, '--against', file('golden.json', { comparator_version: 3 })]);
    expect([exit, json.error.kind, json.error.message]).toEqual([
      2,
      'usage',
      expect.stringContaining('golden.json: exception_type'),
    ]);
  });

  it('compare takes signatures, logs and bundles, and explains each field', async () => {
    const [logA, logB] = [file('a.log', elsewhere), file('b.log', another)];
    const [goldenA, goldenB, own] = [
      await goldenOf(elsewhere),
      await goldenOf(another),
      join(bundle, 'repro/failure_signature.json'),
    ];
    const unverified = copyOf(bundle, { fix: null });
    const rows = [
      [bundle, logA, 0, 'failure'],
      [logA, bundle, 0, 'failure'],
      [goldenA, unverified, 0, 'failure'],
      [logA, own, 0, 'failure'],
      [goldenA, own, 0, 'signatures'],
      [logB, bundle, 1, 'failure'],
      [goldenA, logB, 1, 'failure'],
      [goldenA, goldenB, 1, 'signatures'],
    ];
    for (const [a, b, exit, method] of rows) {
      const result = await faultcase(['compare', a, b, '--json']);
      expect(result, `${a} ${b}`).toMatchObject({ exit, json: { method, same_bug: exit === 0 } });
      expect(result.json.fields.filter(({ matches }) => !matches).map(({ field }) => field)).toEqual(
        exit === 0 ? [] : ['message'],
      );
    }
    expect((await faultcase(['compare', goldenA, goldenB])).stdout).toMatch(
      /^DIFFERENT BUGS .*two bare signatures.*expected invalid.*found +secretOr/s,
    );
    expect((await faultcase(['compare', goldenA, file('ok.log', 'all good\n')])).exit).toBe(2);
    expect(readJson(goldenA).top_frames).toEqual([
      ['app/invite', 'inviteToken'],
      ['jsonwebtoken/sign', 'sign'],
    ]);
  });
});
