import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { PYTHON, useIndex } from '../python/support.js';
import { NO_ENGINE, verify } from '../support/cli.js';
import { copyOf, fixture, readJson } from '../support/files.js';
import { needing, onBothRunners } from '../support/runners.js';
import { withPatch } from '../support/tickets.js';

const CLIENT = 'repro/app/client.py';
const LOCK = 'repro/requirements.lock';
const FIX = (text) => text.replace('["count"]', '["count"].replace(",", "")');
const HASH = `--hash=sha256:${'0'.repeat(64)}`;

const classic = (files) => copyOf(fixture('classic'), { 'repro/.python-version': PYTHON?.version ?? '3.11', ...files });
const on = (runner) => [
  '--runs',
  '1',
  ...(runner === 'docker' ? ['--base-image', 'python:3.11-slim'] : ['--runner', 'venv']),
];
const guardOf = ({ guards }, name) => guards.find((guard) => guard.name === name);

needing('python', 'a classic bundle', () => {
  onBothRunners('in its own style', (runner) => {
    it('verifies unchanged, with the classic keys, and says what it cannot show', async () => {
      const bundle = classic();
      const { exit, json } = await verify([
        bundle,
        '--coverage',
        '--against',
        join(bundle, 'repro/failure_signature.json'),
        ...on(runner),
      ]);
      expect([exit, json.reason]).toEqual([0, expect.any(String)]);
      expect(readJson(bundle, 'fix/verification.json')).toMatchObject({
        ...{ bundle: 'count-with-a-comma', runner, runs_per_phase: 1, static_problems: [], comparator_version: 2 },
        ...{
          patch_target: 'customer_code',
          pre: [{ run: 1, exit: 1, signature_match: true }],
          post: [{ run: 1, exit: 0 }],
          result: 'VERIFIED',
        },
      });
      expect(['our_harness', 'offline_build', 'change_coverage'].map((name) => guardOf(json, name).status)).toEqual([
        'flagged',
        'flagged',
        'passed',
      ]);
    });
  });

  needing('sandbox', 'and its guards', () => {
    const check = async (bundle, ...flags) => (await verify([bundle, ...on('sandbox'), ...flags])).json;

    it.each(['import sys\nsys.exit(0)\n', 'import os\nos._exit(0)\n'])(
      'refuses a patch that only does %j',
      async (exit) => {
        expect(await check(withPatch(classic(), { [CLIENT]: (text) => exit + text }))).toMatchObject({
          result: 'FAILED_POST',
          reason: expect.stringContaining('client.py:2'),
        });
      },
    );

    it('takes a fix whose exit does not run', async () => {
      const honest = (text) => `${FIX(text)}\n\nif __name__ == "__main__":\n    raise SystemExit(0)\n`;
      expect((await check(withPatch(classic(), { [CLIENT]: honest }))).result).toBe('VERIFIED');
    });

    it('counts server_contract as reproduced, unless a fix is required', async () => {
      const bundle = classic({ 'fix/candidate.patch': null, 'fix/patch_target': 'server_contract\n' });
      expect([(await check(bundle)).result, (await check(bundle, '--require-fix')).result]).toEqual([
        'VERIFIED_REPRO_ONLY',
        'FAILED_NO_PATCH',
      ]);
    });

    describe('with packages', () => {
      const count = (body) => ({ 'tally.py': `def count(text):\n    return int(${body})\n` });
      const index = useIndex([
        { name: 'tally', version: '1.0', files: count('text') },
        { name: 'tally', version: '1.1', files: count('text.replace(",", "")') },
      ]);
      const locking = (version) => {
        const hash = createHash('sha256')
          .update(readFileSync(join(index.folder, `tally-${version}-py3-none-any.whl`)))
          .digest('hex');
        return `tally==${version} ; python_version >= "3.8" \\\n    ${HASH} \\\n    --hash=sha256:${hash}\n    # via nothing\n`;
      };
      const pinned = () => {
        const bundle = classic({
          [LOCK]: locking('1.0'),
          [CLIENT]: (text) => `import tally\n${text.replace('int(', 'tally.count(')}`,
        });
        return withPatch(bundle, { [LOCK]: locking('1.1') }, 'dependency_pin');
      };

      it('downloads them, says so, and verifies a pin', async () => {
        const { json, stderr } = await verify([pinned(), ...on('sandbox')]);
        expect([json.result, stderr], json.reason).toEqual([
          'VERIFIED',
          expect.stringContaining('packages are downloaded from your index'),
        ]);
      });

      it('downloads nothing with --offline', async () => {
        index.asked.length = 0;
        expect(await check(pinned(), '--offline')).toMatchObject({
          result: 'INFRA_ERROR',
          reason: expect.stringContaining('--offline forbids'),
        });
        expect(index.asked).toEqual([]);
      });
    });
  });
});

needing('docker', "a classic bundle's build", () => {
  it('is not blamed for an install that --offline forbids, and is for any other step', async () => {
    const breaking = (step) => classic({ 'repro/Dockerfile': (text) => text.replace('USER', `RUN ${step}\nUSER`) });
    const exitOf = async (step) =>
      (await verify([breaking(step), '--offline', '--base-image', 'python:3.11-slim'])).json.result;
    await verify([classic(), '--repro-only', ...on('docker')]);
    expect([
      await exitOf('python -m pip install --no-index tally'),
      await exitOf('echo No space left && false'),
    ]).toEqual(['INFRA_ERROR', 'FAILED_PRE']);
  });
});

it.each([
  [
    'its mock',
    () => withPatch(classic(), { 'repro/app/mock_server.py': (text) => text.replace('(body).', '({"count": 1200}).') }),
    'mock_server.py',
  ],
  ['a hook', () => withPatch(classic(), { [CLIENT]: FIX, 'repro/app/conftest.py': '#\n' }), 'conftest.py'],
  [
    'a pin to a URL',
    () => withPatch(classic(), { [LOCK]: `tally @ https://files.example/tally.whl ${HASH}\n` }, 'dependency_pin'),
    'is not NAME==VERSION',
  ],
  ['a lock with no hash', () => classic({ [LOCK]: 'tally==1.0\n' }), 'tally has no hash'],
])('a classic bundle is refused for %s', async (_, bundle, problem) => {
  expect((await verify([bundle()], { env: NO_ENGINE })).json).toMatchObject({
    result: 'FAILED_STATIC',
    reason: expect.stringContaining(problem),
  });
});
