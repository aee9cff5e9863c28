import semver from 'semver';
import { ContentError, infrastructureError } from '../../core/errors.ts';
import { withScratch } from '../../core/scratch.ts';
import type { Registry } from '../registry.ts';
import { isPackageName } from './lockfile.ts';
import { inheritProjectSettings, NpmError, runNpm } from './npm.ts';

/** These are about one package. Any other is about the registry or this machine. */
const NOT_GIVEN = ['E403', 'E404', 'ETARGET', 'ENOVERSIONS', 'EINTEGRITY'];

export const npmRegistry: Registry = {
  batchOf: (filename) => specOf(filename) && 'npm',
  download: (archives, folder, options) =>
    withScratch(async (dir) => {
      await inheritProjectSettings(dir);
      const specs = archives.map(({ filename }) => specOf(filename) as string);
      try {
        // npm's cache may hold what the registry has since withdrawn.
        await runNpm(['pack', ...specs, '--prefer-online', `--pack-destination=${folder}`], dir, options);
      } catch (error) {
        if (!(error instanceof NpmError)) throw error;
        if (NOT_GIVEN.includes(error.code)) throw new ContentError(`npm cannot give it back (${error.code}).`);
        throw infrastructureError(
          `npm could not fetch the packages (${error.code}): ${error.message}`,
          'Check that `npm ping` reaches your registry.',
        );
      }
    }),
};

/** The reverse of `archiveName`. Never a path or an address, whatever the file is called. */
function specOf(filename: string): string | undefined {
  const [, flat = '', version] = /^(.+?)-(\d+\.\d+\.\d+.*)\.tgz$/.exec(filename) ?? [];
  const name = flat.includes('+') ? `@${flat.replace('+', '/')}` : flat;
  return isPackageName(name) && semver.valid(version) ? `${name}@${version}` : undefined;
}
