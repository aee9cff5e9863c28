import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { infrastructureError } from '../../core/errors.ts';
import { contains } from '../../core/paths.ts';
import type { HostRuntime } from '../ecosystem.ts';
import { INSTALL_FOLDER } from './check.ts';
import { findInterpreter, type Interpreter, pipFolder } from './interpreters.ts';
import { LOCK } from './lockfile.ts';
import { glibcNeededBy, vendoredWheels } from './wheel.ts';

/** The lock is the whole list, so pip follows no dependency and reads no marker of a wheel's. */
export const INSTALL = [
  'install --isolated --quiet --no-cache-dir --disable-pip-version-check --no-index --find-links vendor',
  `--only-binary :all: --require-hashes --no-deps --target ${INSTALL_FOLDER} -r ${LOCK}`,
];
// Even with --isolated, pip reads the machine's own settings, and the image has none.
const START_PIP = [
  'import os, runpy, sys',
  "os.environ['PIP_CONFIG_FILE'] = os.devnull",
  'sys.path.append(sys.argv.pop(1))',
  "runpy.run_module('pip', run_name='__main__', alter_sys=True)",
].join('; ');

export async function hostRuntime(version: string | undefined): Promise<HostRuntime> {
  const python = await findInterpreter(version);
  return {
    version: python.version,
    executable: python.executable,
    paths: [python.executable, python.stdlib, ...sharedLibraries(python)],
    installFolder: INSTALL_FOLDER,
    async installer(repro = new Map()) {
      const glibc = glibcNeededBy(vendoredWheels(repro));
      // A wheel that this machine cannot load would look like a fault of the lock.
      if (!(Number(python.glibc?.split('.')[1]) >= glibc))
        throw infrastructureError(
          `This bundle's wheels are for Linux with glibc 2.${glibc} or newer.`,
          'Use `--runner docker`.',
        );
      const command = [
        python.executable,
        '-I',
        '-B',
        '-c',
        START_PIP,
        pipFolder(python),
        ...INSTALL.join(' ').split(' '),
      ];
      return { command, paths: [python.pip as string] };
    },
  };
}

/** A Python that was installed straight into the home folder shares `lib/` with the user's own files. */
function sharedLibraries({ prefix, stdlib }: Interpreter): string[] {
  const home = existsSync(homedir()) ? realpathSync(homedir()) : homedir();
  const folder = dirname(stdlib);
  if (!contains(prefix, home) && prefix !== join(home, '.local') && prefix !== '/usr/local') return [folder];
  const names = readdirSync(folder).filter((name) => /^lib.*\.so(\.\d+)*$/.test(name));
  return names.map((name) => join(folder, name));
}
