import { posix } from 'node:path';
import type { Case } from '../../../bundle/case.ts';
import { isPlainPath } from '../../../bundle/patch-parse.ts';
import { STAND_IN } from '../../../ecosystem/program.ts';
import type { Failure } from '../../../signature/failure.ts';
import { harmlessValues } from '../../ticket/draft/variables.ts';
import { isOpen, substituting, withEntries } from '../entries.ts';
import { SETTINGS } from './values.ts';

const VARIABLE = /\b[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\b/g;
const LACKS_VARIABLE = /environ|env\b|not set|must be set|missing|KeyError|provided?\b|required/i;
const NO_FILE = /(?:ENOENT|No such file or directory)[^'"]*['"]([^'"]+)['"]/;
const LACKS_OPTION = /\b(no|missing|required|requires|must|provide|expected|undefined|empty)\b/i;
const NEEDS_PREFIX = /\b(?:start|begin)s? with ['"`]?([\w-]{2,12})/;

/**
 * The case with what an error says that the program lacks, where that is ours to supply: a variable, a file, something
 * typed, or a key of another form. Undefined where the error says nothing of the kind.
 */
export function repaired(given: Case, { exception_type, message }: Failure): Case | undefined {
  const error = `${exception_type}: ${message}`;
  const named = LACKS_VARIABLE.test(error) ? (message.match(VARIABLE) ?? []) : [];
  const [name] = named.filter((each) => !Object.hasOwn(given.env ?? {}, each) && !/^(ERR|UND)_/.test(each));
  const env = name ? harmlessValues([{ name, hasDefault: false }], [], '') : {};
  if (Object.keys(env).length > 0) return withEntries(given, { env });

  const path = NO_FILE.exec(message)?.[1]?.replace(/^.*\/scenario-\w+\/app\/|^\.\//, '');
  if (path && isPlainPath(path) && !Object.hasOwn(given.files ?? {}, path))
    return withEntries(given, { files: { ...given.files, [path]: contentFor(path) } }, given.source?.files);
  if (path === '/resource' && JSON.stringify(given).includes('"/resource'))
    return substituting(given, '"/resource'.slice(1), 'sample-path');

  if (exception_type === 'EOFError' && given.stdin === undefined && isOpen(given, 'stdin'))
    return withEntries(given, { stdin: 'sample-line\n\n' });
  const completed = LACKS_OPTION.test(message) && withOption(given, message);
  if (completed) return completed;
  const prefix = NEEDS_PREFIX.exec(message)?.[1];
  const prefixed =
    prefix && !JSON.stringify(given).includes(prefix + STAND_IN)
      ? substituting(given, STAND_IN, prefix + STAND_IN)
      : given;
  return JSON.stringify(prefixed) === JSON.stringify(given) ? undefined : prefixed;
}

/** Adds the setting that a message names, in one word or several, to the options that we made up. */
function withOption(given: Case, message: string): Case | undefined {
  const { setup = '' } = given;
  const words = message.slice(0, 300).match(/\w+/g) ?? [];
  const joined = (parts: string[]): string =>
    parts.map((part, at) => (at > 0 ? part[0]?.toUpperCase() + part.slice(1) : part)).join('');
  const names = [3, 2, 1].flatMap((length) => words.map((_, at) => joined(words.slice(at, at + length))));
  const [option] = names.flatMap((name) => {
    const value = SETTINGS.find(([pattern]) => new RegExp(pattern, 'i').test(name))?.[1];
    return value && /[a-z][A-Z_]/.test(name) && /^[a-z]/.test(name) && !/^no[A-Z]/.test(name) ? { name, value } : [];
  });
  const start = /(?<== |\()\{(?=\}|")/.exec(setup);
  if (!option || !start || !isOpen(given, 'setup') || setup.includes(`"${option.name}"`)) return undefined;
  const entry = `"${option.name}": "${option.value}"${setup[start.index + 1] === '}' ? '' : ', '}`;
  return withEntries(given, { setup: setup.slice(0, start.index + 1) + entry + setup.slice(start.index + 1) });
}

function contentFor(path: string): string {
  const usual: Record<string, string> = { '.json': '{}\n', '.csv': 'id,name\n1,sample-name\n', '.jsonl': '{}\n' };
  return usual[posix.extname(path)] ?? 'sample-content\n';
}
