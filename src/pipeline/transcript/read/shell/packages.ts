import { posix } from 'node:path';
import type { Edit, Effect } from '../call.ts';
import { effectOn, hasFlag, type Invocation, opaque, operandsOf } from './invocation.ts';

const PACKAGE = /^((?:@[\w.-]+\/)?\w[\w.-]*)(?:@([^:/\0]+))?$/;

/** What npm and its like do to package.json. A package with no stated version gets any. */
export function packageEffects(it: Invocation): Effect[] | undefined {
  const [verb = '', ...operands] = operandsOf(it.args).map(({ text }) => text);
  const edit = (set: Extract<Edit, { is: 'manifest' }>['set']): Effect[] => [
    effectOn(it, 'package.json', { is: 'manifest', by: it.by, set }),
  ];
  const unknown = [effectOn(it, 'package.json', opaque(it, 'may'))];
  if (verb === 'init')
    return operands.length > 0
      ? unknown
      : edit([
          [
            ['name'],
            posix
              .basename(it.cwd)
              .toLowerCase()
              .replace(/[^\w.-]/g, ''),
          ],
        ]);
  if (verb === 'pkg' && operands[0] === 'set') {
    const pairs = operands.slice(1).map((each) => each.split(/=(.*)/s));
    const isPlain = pairs.every(([key = '', value]) => /^[\w.:-]+$/.test(key) && value?.includes('\0') === false);
    return isPlain && !hasFlag(it.args, /^--json$/)
      ? edit(pairs.map(([key = '', value]) => [key.split('.'), value]))
      : unknown;
  }
  const removes = /^(?:uninstall|remove|rm|un)$/.test(verb);
  if (!removes && !/^(?:install|i|add|ci)$/.test(verb)) return undefined;
  if (operands.length === 0 || hasFlag(it.args, /^(?:-g|--global|--no-save)$/)) return [];
  const packages = operands.map((each) => PACKAGE.exec(each));
  if (packages.includes(null) || hasFlag(it.args, /^(?:-w|--workspace|--filter|--prefix)/)) return unknown;
  const [section, other] = hasFlag(it.args, /^(?:-D|--save-dev|--dev)$/)
    ? ['devDependencies', 'dependencies']
    : ['dependencies', 'devDependencies'];
  return edit(
    (packages as RegExpExecArray[]).flatMap(([, name = '', version = '*']): [string[], string?][] => [
      [[other, name]],
      removes ? [[section, name]] : [[section, name], version === 'latest' ? '*' : version],
    ]),
  );
}
