import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { faultcase, start } from '../support/cli.js';
import { PROJECT } from '../support/files.js';
import { eventually, processesWith } from '../support/processes.js';
import { nodeBundle } from '../support/tiny-bundles.js';

export function shellTests(runner) {
  const args = async (...flags) => ['replay', await nodeBundle(runner), '--shell', '--runner', runner, ...flags];

  it('reads commands from a pipe, in the patched scenario, with no network and none of our variables', async () => {
    const input = `cat app/state; node failing_test.mjs; echo "exit $? [$OURS]"; echo said >&2
node -p 'Object.keys(os.networkInterfaces()).join()'`;
    expect(await faultcase(await args('--patched'), { input, env: { OURS: 'leaked' } })).toMatchObject({
      exit: 0,
      stdout: 'mended\nexit 0 []\nlo',
      stderr: expect.stringMatching(/Start the scenario with: \S*node failing_test.mjs\nsaid$/),
    });
  });

  it('on a terminal, Ctrl-C ends the command and not the shell', async () => {
    const command = [process.execPath, join(PROJECT, 'bin/faultcase.js'), ...(await args())];
    const child = execa('script', ['-qec', command.map((word) => `'${word}'`).join(' '), '/dev/null']);
    let seen = '';
    child.stdout.on('data', (chunk) => {
      seen += chunk;
    });
    for (const [wanted, keys] of [
      [/\$ $/, `test -t 0 && node -e 'console.log("is", 1 + 1); setInterval(() => {}, 1000)'\r`],
      [/is \S*2/, '\x03'],
      [/\^C.*\$ $/s, 'cat app/state; exit\r'],
    ]) {
      await eventually(() => expect(seen).toMatch(wanted));
      child.stdin.write(keys);
    }
    expect(await child).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('broken') });
  });

  it('a signal ends all that the shell started', async () => {
    const mark = randomUUID();
    const child = start('faultcase', await args());
    child.stdin.write(`sh -c 'sleep 200; : ${mark}'\n`);
    await eventually(() => expect(processesWith(mark)).not.toEqual([]));
    child.kill('SIGTERM');
    expect((await child).exitCode).toBe(143);
    await eventually(() => expect(processesWith(mark)).toEqual([]));
  });
}
