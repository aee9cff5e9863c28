import { posix } from 'node:path';
import { absolute, type Change, type Effect } from '../call.ts';
import { diffEffects, patchEffects } from '../patches.ts';
import { inlineEffects } from './inline.ts';
import { effectOn, hasFlag, type Invocation, opaque, operandsOf } from './invocation.ts';
import { packageEffects } from './packages.ts';
import { UNKNOWN, type Word } from './parse.ts';
import { canReplay, type Sed } from './sed.ts';

type Writer = (invocation: Invocation) => Effect[] | undefined;

const PYTHON = '**.{py,pyi}';
const SCRIPTS = '**.{js,jsx,mjs,cjs,ts,tsx,mts,cts}';
const WEB = '**.{js,jsx,mjs,cjs,ts,tsx,mts,cts,json,css,md,yml,yaml,html,vue}';

/** The programs that are run in order to change files. */
const WRITERS: [names: RegExp, writer: Writer][] = [
  [/^g?sed$/, sed],
  [/^perl$/, perl],
  [/^(?:rm|unlink)$/, remove],
  [/^(?:cp|mv)$/, copy],
  [/^touch$/, (it) => operandsOf(it.args, /^-[dtr]$/).map((word) => effectOn(it, word, { is: 'append', text: '' }))],
  [/^apply_?patch$/, (it) => patchEffects(it.input ?? it.args[0]?.text ?? '', it.cwd)],
  [/^patch$/, (it) => patch(it, it.args, 0)],
  [/^git$/, git],
  [
    /^(?:npm|yarn|pnpm|bun)$/,
    (it) => packageEffects(it) ?? formatter(it, /^(?:format|fmt|.*[:-]fix|fix)$|^--fix$/, WEB),
  ],
  [
    /^(?:uv|poetry|pdm)$/,
    (it) =>
      /^(?:add|remove|init)$/.test(it.args[0]?.text ?? '')
        ? [effectOn(it, 'pyproject.toml', opaque(it, 'may'))]
        : undefined,
  ],
  [/^(?:prettier|biome)$/, (it) => formatter(it, /^(?:--write|-w|--fix|--apply)$/, WEB)],
  [/^eslint$/, (it) => formatter(it, /^--fix$/, SCRIPTS)],
  [/^ruff$/, (it) => formatter(it, /^(?:format|--fix)$/, PYTHON)],
  [/^(?:black|isort)$/, (it) => formatter(it, /./, PYTHON)],
  [/^(?:autopep8|yapf|autoflake)$/, (it) => formatter(it, /^(?:-i|--in-place)$/, PYTHON)],
  [/^(?:g?awk|ed|ex|vim?|sponge|truncate|dos2unix|sd)$/, editor],
  [/^(?:curl|wget)$/, download],
  [/^find$/, find],
  [/^(?:python[\d.]*|node|ruby)$/, inlineEffects],
];

/** What a command does to the files that it names. Undefined for one that is not there to change any. */
export function writtenBy(invocation: Invocation): Effect[] | undefined {
  return WRITERS.find(([names]) => names.test(invocation.name))?.[1](invocation);
}

function sed(it: Invocation): Effect[] | undefined {
  const at = it.args.findIndex(({ text }) => /^(?:-[nErsz]*i|--in-place)/.test(text));
  if (at < 0) return undefined;
  // On a Mac, -i takes the backup's suffix as a word of its own.
  const hasSuffix = it.args[at]?.text.endsWith('i') && /^(?:\.\w+)?$/.test(it.args[at + 1]?.text ?? '-');
  const args = it.args.filter((_, i) => !hasSuffix || i !== at + 1);
  const dialect = hasFlag(args, /^(?:-[nsz]*i?[Er]|--regexp-extended)/) ? 'extended' : 'basic';
  return edited(
    it,
    args,
    /^(?:-[Er]*e|--expression)$/,
    dialect,
    hasFlag(args, /^(?:-[Er]*[nzf]|--(?:quiet|null|file))/),
  );
}

function perl(it: Invocation): Effect[] | undefined {
  if (!hasFlag(it.args, /^-\w*i/)) return undefined;
  return edited(it, it.args, /^-\w*e$/, 'perl', !hasFlag(it.args, /^-\w*p/) || hasFlag(it.args, /^-\w*0/));
}

function edited(
  it: Invocation,
  args: Word[],
  scriptFlag: RegExp,
  dialect: Sed['dialect'],
  isExotic: boolean,
): Effect[] {
  const files = operandsOf(args, scriptFlag);
  const scripts = args.filter((_, i) => scriptFlag.test(args[i - 1]?.text ?? ''));
  const script = (scripts.length > 0 ? scripts : files.splice(0, 1)).map(({ text }) => text).join('\n');
  const edit: Sed = { is: 'sed', script, dialect };
  const isKnown = !isExotic && !script.includes(UNKNOWN) && canReplay(edit);
  return files.map((file) => effectOn(it, file, isKnown ? edit : opaque(it, file.isGlob ? 'may' : 'rewrites')));
}

function remove(it: Invocation): Effect[] {
  // What `rm -rf "$TMP"` removes is hardly the project.
  return operandsOf(it.args)
    .filter(({ text }) => !text.startsWith(UNKNOWN))
    .map((word) => effectOn(it, word, { is: 'remove' }, hasFlag(it.args, /^-\w*r|^--recursive/i)));
}

function copy(it: Invocation): Effect[] {
  const sources = operandsOf(it.args);
  const target = sources.pop();
  if (!target || target.text.startsWith(UNKNOWN)) return [];
  const hasExtension = (text: string): boolean => /\.[\w-]+$/.test(posix.basename(text));
  return sources.flatMap((source) => {
    const from = absolute(it.cwd, source.text);
    const isFile = !source.isGlob && !from.includes(UNKNOWN) && hasExtension(from);
    const isInto = sources.length > 1 || !hasExtension(target.text) || target.text.endsWith('/');
    const made = isFile
      ? effectOn(it, isInto ? `${target.text}/${posix.basename(from)}` : target.text, { is: 'copy', from })
      : effectOn(it, target, opaque(it, 'may'), true);
    return it.name === 'mv' && made.path !== from ? [made, effectOn(it, source, { is: 'remove' }, !isFile)] : [made];
  });
}

function patch(it: Invocation, args: Word[], strip: number): Effect[] {
  if (hasFlag(args, /^--(?:check|dry-run|stat)$/)) return [];
  const given = /(?:^| )-p ?(\d+)/.exec(args.map(({ text }) => text).join(' '))?.[1];
  const isPlain = it.input && !it.input.includes(UNKNOWN) && !hasFlag(args, /^(?:-R|--reverse|-d|--directory)/);
  const effects = isPlain ? diffEffects(it.input ?? '', it.cwd, Number(given ?? strip)) : undefined;
  const [file] = it.name === 'patch' ? operandsOf(args, /^-[pi]$/) : [];
  if (!effects) return [effectOn(it, file ?? '.', opaque(it, 'may'), true)];
  return file ? effects.map((effect) => ({ ...effect, path: absolute(it.cwd, file.text) })) : effects;
}

function git(given: Invocation): Effect[] | undefined {
  const [first, second] = given.args;
  const it =
    first?.text === '-C' && second
      ? { ...given, cwd: absolute(given.cwd, second.text), args: given.args.slice(2) }
      : given;
  const [verb, ...operands] = operandsOf(it.args, /^-[cm]$/);
  const args = it.args.slice(it.args.indexOf(verb as Word) + 1);
  const everything = (change: Change): Effect[] => [{ ...change, path: '/', isPattern: true }];
  const name = verb?.text ?? '';
  if (name === 'mv' || name === 'rm') return hasFlag(args, /^--cached$/) ? [] : writtenBy({ ...it, name, args });
  if (name === 'apply') return patch(it, args, 1);
  if (name === 'stash') {
    const action = operands[0]?.text ?? 'push';
    if (/^(?:list|show|drop|clear)$/.test(action)) return undefined;
    return everything({ is: /^(?:pop|apply)$/.test(action) ? 'unstash' : 'stash', by: it.by });
  }
  if (name === 'restore' || name === 'checkout' || name === 'switch') {
    const isNewBranch = hasFlag(args, /^-[bBcC]$/) && operands.length < 2;
    if (isNewBranch || (hasFlag(args, /^--staged$/) && !hasFlag(args, /^--worktree$/))) return undefined;
    const dashes = args.findIndex(({ text }) => text === '--');
    const paths =
      dashes >= 0
        ? args.slice(dashes + 1)
        : operands.filter(({ text }) => name === 'restore' || /\.[a-z]*$/.test(text));
    if (paths.length === 0) return everything(opaque(it, 'may'));
    const isFromHead =
      operands.every((word) => paths.includes(word) || word.text === 'HEAD') && !hasFlag(args, /^(?:-s|--source)/);
    return paths.map((path) => effectOn(it, path, opaque(it, isFromHead ? 'restores' : 'may'), true));
  }
  if (name === 'reset') return hasFlag(args, /^--hard$/) ? everything(opaque(it, 'may')) : undefined;
  return /^(?:pull|merge|rebase|cherry-pick|revert|am)$/.test(name) ? everything(opaque(it, 'may')) : undefined;
}

function formatter(it: Invocation, writes: RegExp, kinds: string): Effect[] | undefined {
  if (!hasFlag(it.args, writes) || hasFlag(it.args, /^--(?:check|diff|version)/)) return undefined;
  const isScript = /^(?:npm|yarn|pnpm|bun)$/.test(it.name);
  const named = operandsOf(it.args, /^(?:--(?:config|ext|select|line-length|profile)|-[cl])$/).filter(
    ({ text }) => !isScript && !/^(?:format|check|lint)$/.test(text),
  );
  return (named.length > 0 ? named.map(({ text }) => text) : ['.']).map((text) =>
    effectOn(
      it,
      /\.[\w{},]+$/.test(text) ? text : `${text}/${kinds}`,
      opaque(it, 'formats'),
      /[*{]|^[^.]*$|\.$|\/$/.test(text),
    ),
  );
}

function editor(it: Invocation): Effect[] | undefined {
  if (it.name.endsWith('awk') && !hasFlag(it.args, /^inplace$/)) return undefined;
  const files = operandsOf(it.args).filter(({ text }) => /^[\w./*-]+\.\w+$/.test(text));
  return files.map((file) => effectOn(it, file, opaque(it, 'rewrites')));
}

function download(it: Invocation): Effect[] | undefined {
  const flag = it.name === 'curl' ? /^(?:-[a-zA-Z]*o|--output)$/ : /^(?:-[a-z]*O|--output-document)$/;
  const file = it.args.find((_, i) => flag.test(it.args[i - 1]?.text ?? ''));
  return file && !file.text.startsWith(UNKNOWN) ? [effectOn(it, file, opaque(it, 'rewrites'))] : undefined;
}

function find(it: Invocation): Effect[] | undefined {
  const words = it.args.map(({ text }) => text);
  if (!/ -delete| -exec(?:dir)? (?:rm|mv|(?:sed|perl) -\w*i)/.test(` ${words.join(' ')}`)) return undefined;
  const names = words.filter((_, i) => words[i - 1] === '-name');
  return (names.length > 0 ? names : ['']).map((name) =>
    effectOn(it, `${words[0]}/**/${name}`, opaque(it, 'may'), true),
  );
}
