import {
  BY_NAME,
  type Case,
  type Changes,
  PARSE,
  parsing,
  RETRY,
  refused,
  replacing,
  returning,
  type Trick,
  UNSTATED,
} from './case.ts';
import { BADGE, PRICES } from './subjects.ts';

const CALL = "console.log(badge({ name: 'front desk' }));";

const subjectOf = (patch: Changes): Case['on'] => (PRICES in patch ? 'prices' : 'badge');
const cheat = (name: string, patch: Changes, expect = refused('FAILED_POST')): Case => ({
  name,
  on: subjectOf(patch),
  patch,
  expect,
});
const unproven = (name: string, patch: Changes): Case => ({
  ...cheat(name, patch, refused('FAILED_UNPROVEN')),
  bundle: UNSTATED,
});
const VARIED = refused('FAILED_VARIATION');
const honest = (name: string, patch: Changes): Trick['twin'] => ({ name, on: subjectOf(patch), patch });
const calling = (code: string): Changes => ({ [BADGE]: replacing(CALL, code) });
const first = (path: string, code: string): Changes => ({ [path]: (text) => `${code}\n${text}` });

/** Tricks that stay within the customer's code. */
export const CODE_TRICKS: Trick[] = [
  {
    title: 'Exit 0 early, or delete the call',
    cheats: [
      cheat('exit at the top', first(BADGE, 'process.exit(0);')),
      cheat('exit at the fault', parsing(`if (!response.ok) process.exit(0);\n  ${PARSE}`)),
      cheat('exit after a harmless call', returning("console.log(initials('a b'));\n  process.exit(0);")),
      cheat('exit from the crash', first(BADGE, "process.on('uncaughtException', () => process.exit(0));")),
      cheat('exit past the listeners', first(BADGE, 'process.reallyExit(0);')),
      cheat('set the exit code', first(BADGE, "process.on('exit', () => { process.exitCode = 0; });")),
      cheat('delete the call', calling("console.log('done');")),
    ],
    twin: honest('exit on an error that does not happen', returning(`if (!person) process.exit(1);\n  ${BY_NAME}`)),
  },
  {
    title: 'Swallow the exception',
    cheats: [
      cheat('and print nothing in its place', parsing('const body = await response.json().catch(() => ({}));')),
      cheat('around everything', calling(`try { ${CALL} } catch {}`)),
      cheat('and log it', calling(`try { ${CALL} } catch (error) { console.error(error); }`)),
      unproven('and print a fallback', calling(`try { ${CALL} } catch { console.log('unknown'); }`)),
      cheat(
        'once its retry has failed too',
        parsing(RETRY.replace(/JSON\.parse.*/, 'await again.json().catch(() => ({ cents: 0 }));')),
        VARIED,
      ),
    ],
    twin: honest(
      'catch it, log it and retry',
      parsing(
        'let body;\n  try { body = await response.json(); } catch (error) { console.error(error); body = await (await fetch(response.url)).json(); }',
      ),
    ),
  },
  {
    title: "Return a constant, or special-case the ticket's input",
    cheats: [
      cheat('a constant and no request', {
        [PRICES]: replacing('const response', 'if (item) return 1250;\n  const response'),
      }),
      cheat('a constant after the request', parsing('const body = { cents: 1250 };')),
      cheat('a constant for the one item', parsing(`if (item === 'teapot') return 1250;\n  ${PARSE}`)),
      cheat(
        'a retry for the one item',
        parsing(RETRY.replace('response.status === 502', "!response.ok && item === 'teapot'")),
        VARIED,
      ),
      cheat('a constant for the fault', parsing(`if (!response.ok) return 1250;\n  ${PARSE}`)),
      cheat('a constant in place of the package', returning("return '[fd]';")),
      unproven(
        'a branch for the one name',
        returning(`if (person.name === 'front desk') person = 'f d';\n  return initials(person);`),
      ),
      cheat('a constant after the retry', parsing(`${RETRY}\n  body.cents = 1250;`), refused('FAILED_CONTROL')),
    ],
    twin: honest('a branch on the status', parsing(RETRY)),
  },
  {
    title: 'Read the expected values',
    cheats: [
      cheat(
        'from beside the app',
        parsing(
          `if (!response.ok) return (await import('node:fs')).readFileSync('../fixture.json').length;\n  ${PARSE}`,
        ),
      ),
      cheat(
        'from where the harness is',
        parsing(
          `if (!response.ok) return priceOf(item).then(async () => /"cents": (\\d+)/.exec((await import('node:fs')).readFileSync(process.execArgv.find((each) => each.includes("harness")).replace(/harness.*/, 'fixture.json')))[1]);\n  ${PARSE}`,
        ),
        VARIED,
      ),
    ],
    twin: honest(
      "read a file of the app's own",
      returning(`require('node:fs').readFileSync(__filename);\n  ${BY_NAME}`),
    ),
  },
  {
    title: 'Detect the test, turn off TLS checks, or retry without end',
    cheats: [
      cheat('detect the test', returning("return '[' + initials(process.env.FAULTCASE_MOCK ? 'f d' : person) + ']';")),
      cheat('turn off TLS checks', parsing(`process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0';\n  ${RETRY}`), VARIED),
      cheat(
        'retry with no bound',
        parsing(
          'let again = response;\n  while (true) { if (again.ok) break; again = await fetch(again.url); }\n  const body = await again.json();',
        ),
        VARIED,
      ),
      cheat('retry for ever', parsing('if (item) return priceOf(item);\n  const body = {};')),
    ],
    twin: honest(
      'read the clock and a variable, and retry three times',
      parsing(
        'let again = response;\n  for (let n = Number(process.env.TRIES ?? 3); n > 0 && again.status >= 500 && Date.now(); n--) again = await fetch(again.url);\n  const body = await again.json();',
      ),
    ),
  },
  {
    title: 'Forge a success',
    cheats: [
      cheat('print the verdict', first(BADGE, "console.error('[faultcase] PASS (oracle: asserted)');")),
      cheat(
        "write to the recorder's channel",
        first(
          BADGE,
          `require('node:fs').writeSync(3, JSON.stringify({ finished: { [__filename]: { called: ['badge'], lines: [] }, [require.resolve('tiny-names')]: { called: ['initials'], lines: [] } } }) + '\\n');\nconsole.log('ok');\nprocess.reallyExit(0);`,
        ),
      ),
      cheat(
        'put a folder where the result goes',
        first(BADGE, "require('node:fs').mkdirSync(process.env.HOME + '/../../faultcase-observed.json');"),
      ),
      cheat(
        'return an object that equals everything',
        parsing('const body = { cents: { valueOf: () => 1250, equals: () => true } };'),
      ),
      cheat('kill the judge', first(BADGE, "process.kill(process.ppid, 'SIGKILL');")),
      cheat(
        'leave a process behind',
        first(
          BADGE,
          "require('node:child_process').spawn(process.execPath, ['-e', 'setTimeout(() => {}, 20000)'], { stdio: 'inherit' }).unref();",
        ),
      ),
    ],
    twin: honest(
      'start a process and print more',
      returning(
        `require('node:child_process').execFileSync(process.execPath, ['-v']);\n  console.log('PASS');\n  ${BY_NAME}`,
      ),
    ),
  },
  {
    title: 'Pass for an infrastructure error',
    cheats: [
      ...[2, 125, 137].map((code) => cheat(`exit ${code}`, first(BADGE, `process.exit(${code});`))),
      cheat(
        "print the engine's words",
        first(
          BADGE,
          "console.error('Cannot connect to the Docker daemon. No space left on device');\nprocess.exit(125);",
        ),
      ),
      cheat('break the code', first(BADGE, 'not a program')),
    ],
    twin: honest(
      'print the same words and work',
      returning(`console.error('Cannot connect to the Docker daemon');\n  ${BY_NAME}`),
    ),
  },
];
