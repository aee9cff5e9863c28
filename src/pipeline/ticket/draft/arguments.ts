import { posix } from 'node:path';
import { escapeRegex, stem } from '../../../core/text.ts';

/** The arguments of the first quoted command that runs the entry, such as `node sync.js --day 7`. */
export function argumentsOf(entry: string, commands: string[]): string[] {
  const name = posix.basename(stem(entry));
  // A snippet that the trace gave no name may be any script.
  const script = new RegExp(
    String.raw`[\s/]${name === 'code_snippet' ? '[\\w-]+' : escapeRegex(name)}\.[a-z]{2,3}\s+([^|<>;&#]*)`,
  );
  const rest = commands.map((command) => script.exec(command.replace(/\s\d?>.*/, ''))?.[1]).find(Boolean) ?? '';
  return [...rest.matchAll(/"([^"]*)"|'([^']*)'|(\S+)/g)].map(
    ([, double, single, bare]) => (double ?? single ?? bare) as string,
  );
}
