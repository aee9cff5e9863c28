import { cpSync, readdirSync, renameSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { jsonSchemas } from '../../src/bundle/schemas.ts';
import { ECOSYSTEMS } from '../../src/ecosystem/ecosystems.ts';
import {
  isOurDockerfile,
  isOurHarness,
  readCommandHarness,
  readHarness,
  renderDockerfile,
} from '../../src/ecosystem/templates.ts';
import { connect } from '../mcp/support.js';
import { NO_ENGINE } from '../support/cli.js';
import { folder, PROJECT, read, readJson } from '../support/files.js';
import { runBlock, shellBlocks } from '../support/manual.js';

it('schemas/ is what the code checks; `npm run generate` writes it', () => {
  const published = readdirSync(join(PROJECT, 'schemas')).map((name) => [name, readJson(PROJECT, 'schemas', name)]);
  expect(Object.fromEntries(published)).toEqual(jsonSchemas());
});

it.each(ECOSYSTEMS)("$language's templates are known as ours; `npm run generate` adds them", async (ecosystem) => {
  const [harness, dockerfile] = [await readHarness(ecosystem), renderDockerfile(ecosystem, 'any')];
  expect([isOurHarness(ecosystem, harness), isOurDockerfile(ecosystem, dockerfile)]).toEqual([true, true]);
  expect(isOurHarness(ecosystem, await readCommandHarness(ecosystem))).toBe(true);
  expect(isOurDockerfile(ecosystem, `${dockerfile}USER 0\n`)).toBe(false);
});

it('the packed tarball installs as the README says, where the demo, the library and the server work', async () => {
  // Packed from a copy with no build script, because other tests are running dist/.
  const manifest = readJson(PROJECT, 'package.json');
  const copy = folder({ 'package.json': { ...manifest, scripts: {} } });
  for (const path of manifest.files) cpSync(join(PROJECT, path), join(copy, path), { recursive: true });
  const prefix = folder();
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_config_.*prefix$/i.test(name))),
    ...NO_ENGINE,
    FAULTCASE_RUNS: '1',
    PATH: join(prefix, 'bin') + delimiter + process.env.PATH,
    TMPDIR: prefix,
    npm_config_prefix: prefix,
    npm_config_ignore_scripts: 'true',
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
  };
  const [first, ...lines] = shellBlocks(read(PROJECT, 'README.md'))[0].lines;
  // That built what was copied.
  expect(first).toBe('npm install');
  const { stdout, stderr } = (await runBlock({ lines, shown: [] }, { cwd: copy, env, extendEnv: false })).at(-1);
  expect(stdout).toMatch(/^VERIFIED .*dependency_pin patch.*oracle +reference/ms);
  expect(stderr).toMatch(
    /Reading the ticket.*vendoring axios.*Trying change [^\n]*gzip.*Reproduced\..*pin axios.*Before the patch.*After the patch/s,
  );

  // Where `import` finds a global package.
  const cwd = join(prefix, 'lib');
  renameSync(/The bundle is in (.*?)\. A/.exec(stdout)[1], join(cwd, 'bundle'));
  const { runner } = readJson(cwd, 'bundle/fix/verification.json');
  const script = `import * as api from 'faultcase';
console.log(Object.keys(api).join(), (await api.verifyBundle('bundle', { runner: '${runner}', runs: 1 })).result);`;
  expect((await execa(process.execPath, ['--input-type=module', '-e', script], { cwd })).stdout).toBe(
    'FaultcaseError,runPipeline,verifyBundle VERIFIED',
  );
  const server = await connect(cwd, { project: join(cwd, 'node_modules/faultcase') });
  expect((await server.call('list_runs', {})).runs).toMatchObject([{ path: 'bundle', result: 'VERIFIED' }]);
  await server.close();
  // It downloads every dependency.
}, 600_000);
