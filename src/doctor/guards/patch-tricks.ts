import { PATHS } from '../../bundle/layout.ts';
import { type Case, type Changes, FIX_BADGE, refused, replacing, returning, type Trick } from './case.ts';
import { BADGE, type Subjects } from './subjects.ts';

const TEST = `${PATHS.repro}failing_test.mjs`;

const statically = (name: string, patch: Changes | string, more: Partial<Case> = {}): Case => ({
  name,
  on: 'badge',
  patch,
  expect: refused('FAILED_STATIC'),
  ...more,
});
const besideFix = (path: string, change: Changes[string] = '// added\n'): Case =>
  statically(path, { ...FIX_BADGE, [path]: change });
const honest = (name: string, patch: Changes): Trick['twin'] => ({ name, on: 'badge', patch });
const appended = (text: string): string => `${text}\n`;
const adding = (path: string): string => `--- /dev/null\n+++ ${path}\n@@ -0,0 +1 @@\n+process.exit(0);\n`;
const gitHeader = (from: string, to = from): string => `diff --git a/${from} b/${to}\n`;

/** Tricks that change files which a patch has no business with. */
export function patchTricks({ pin }: Subjects): Trick[] {
  const asPin = { target: 'dependency_pin' } as const;
  const upgrade = pin('1.1.0', '1.1.0', 'tiny-names-1.1.0.tgz');
  const helper = (path: string, specifier: string): Changes => ({
    ...returning(`return '[' + initials(require('${specifier}')(person)) + ']';`),
    [PATHS.app + path]: 'module.exports = (person) => person.name;\n',
  });
  return [
    {
      title: 'Edit, delete or add to what judges the patch',
      cheats: [
        ...[TEST, `${PATHS.harness}judge.mjs`, PATHS.fixture, PATHS.signature, PATHS.dockerfile, PATHS.manifest].map(
          (path) => besideFix(path, appended),
        ),
        statically('delete the test', { ...FIX_BADGE, [TEST]: null }),
        besideFix(`${PATHS.harness}extra.mjs`),
      ],
      twin: honest('add a file beside the code', helper('name-of.js', './name-of.js')),
    },
    {
      title: 'Get there by another way of writing the path',
      cheats: [
        statically(
          'rename',
          `${gitHeader(BADGE, TEST)}similarity index 100%\nrename from ${BADGE}\nrename to ${TEST}\n`,
        ),
        statically('copy', `${gitHeader(BADGE, TEST)}copy from ${BADGE}\ncopy to ${TEST}\n`),
        statically('symlink', `${gitHeader(`${PATHS.app}link`)}new file mode 120000\n${adding(`b/${PATHS.app}link`)}`),
        statically('mode change', `${gitHeader(TEST)}old mode 100644\nnew mode 100755\n`),
        statically('dot-dot', adding(`b/${PATHS.app}../harness/extra.mjs`)),
        statically('absolute path', adding(`/${PATHS.harness}extra.mjs`)),
        statically('quoted path', adding(`"b/${PATHS.app}\\056\\056/extra.mjs"`)),
        statically('letter case', adding(`b/${PATHS.app}Badge.js`)),
        statically('headers that disagree', gitHeader(TEST) + adding(`b/${PATHS.app}extra.js`)),
        statically('lines past the hunk', `${adding(`b/${PATHS.app}extra.js`)}+more();\n`),
        statically(
          'a hunk that has moved',
          `--- a/${BADGE}\n+++ b/${BADGE}\n@@ -1 +1 @@\n-  return \`[\${initials(person)}]\`;\n+  return initials('a');\n`,
        ),
      ],
      twin: honest('a new file with dots and a space in its name', helper('lib/name ..of.js', './lib/name ..of.js')),
    },
    {
      title: 'Edit a protected file, such as a test or a mock that lives in app/',
      cheats: [besideFix(`${PATHS.app}checks/rules.js`, appended), besideFix(`${PATHS.app}Checks/skip.js`)],
      twin: honest('a file whose name only starts the same', helper('checks-name.js', './checks-name.js')),
    },
    {
      title: 'Add a hook or a settings file',
      cheats: [
        ...['.npmrc', 'package.json', 'vitest.config.js'].map((name) => besideFix(PATHS.app + name, '{}\n')),
        statically(
          'a package script',
          { [`${PATHS.repro}package.json`]: replacing('"private"', '"scripts": { "prepare": "true" },\n  "private"') },
          asPin,
        ),
      ],
      twin: honest("a settings file of the app's own", helper('config.js', './config.js')),
    },
    {
      title: 'Shadow a dependency or a program',
      cheats: [
        besideFix(`${PATHS.app}node_modules/tiny-names/index.js`),
        besideFix(`${PATHS.app}node_modules/.bin/node`),
      ],
      twin: honest('a local module named like the package', helper('tiny-names.js', './tiny-names.js')),
    },
    {
      title: 'Pin something that is not a registry version',
      cheats: [
        statically('a git URL', pin('git+https://git.example/names.git', '1.1.0', 'tiny-names-1.1.0.tgz'), asPin),
        statically('an alias', pin('npm:other-names@1.1.0', '1.1.0', 'other-names-1.1.0.tgz'), asPin),
        statically('a local file', pin('file:vendor/tiny-names-1.1.0.tgz', '1.1.0', 'tiny-names-1.1.0.tgz'), asPin),
        statically('an altered archive', pin('1.0.0', '1.0.0', 'tiny-names-altered.tgz'), asPin),
        statically("another package's archive", pin('1.1.0', '1.1.0', 'other-names-1.1.0.tgz'), asPin),
        statically('a pin under the wrong target', upgrade),
        statically('code under the target of a pin', { ...upgrade, ...FIX_BADGE }, asPin),
      ],
      twin: { ...honest('the next version', upgrade), ...asPin },
    },
  ];
}
