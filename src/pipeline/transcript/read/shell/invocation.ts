import { posix } from 'node:path';
import { absolute, type Change, type Effect, type Opacity } from '../call.ts';
import { type Command, UNKNOWN, type Word } from './parse.ts';

const WRAPPER =
  /^(?:(?:sudo|time|command|exec|nohup|npx|bunx|uvx|xargs|(?:uv|poetry|pipenv|pdm|hatch|pixi|rye|pipx|devbox|volta) run|(?:npm|pnpm|yarn) (?:exec|dlx)|(?:asdf|pyenv|rbenv|nodenv) exec|(?:conda|(?:micro)?mamba) run(?: -[np] \S+)?|direnv exec \S+)(?: -\S+)*|(?:mise (?:exec|x)|dotenvx?|doppler run|op run)(?: \S+)*? --|nix (?:develop|shell)(?: \S+)*? (?:-c|--command)|env(?: \w+=\S*)*|g?timeout(?: -\S+)* \S+|python[\d.]* -m) (?=\S)/;

/** A command, less what only starts another: `timeout 60 npx jest` is `jest`. */
export interface Invocation {
  name: string;
  /** As it was written, where that has a folder. */
  program: string;
  args: Word[];
  /** It was started by a tool of Node's or Python's. */
  isLaunched: boolean;
  cwd: string;
  /** Its standard input, where the line holds that. */
  input?: string;
  /** For messages. */
  by: string;
}

export function invocationOf({ words, redirects }: Command, cwd: string, piped?: string): Invocation {
  let [rest, isLaunched] = [words, false];
  for (let round = 0; round < 5; round++) {
    const names = rest
      .slice(0, 12)
      .map(({ text }, i) => (i === 0 ? posix.basename(text) : text).slice(0, 200).replace(/\s|^$/g, '_'));
    const wrapper = WRAPPER.exec(names.join(' '))?.[0];
    if (!wrapper) break;
    rest = rest.slice(wrapper.split(' ').length - 1);
    isLaunched ||= !/^(?:sudo|time|command|exec|nohup|xargs|env|gtimeout)/.test(wrapper);
    if (wrapper.startsWith('xargs')) rest = [...rest, { text: UNKNOWN, raw: '', isGlob: false }];
  }
  const program = rest[0]?.text ?? '';
  const given = redirects.findLast(({ operator }) => operator.startsWith('<'));
  const line = words.map(({ raw }) => raw).join(' ');
  return {
    name: posix.basename(program).replace(/\.(?:exe|cmd)$|(?<=.)@.*/, ''),
    program,
    args: rest.slice(1),
    isLaunched,
    cwd,
    input: given ? given.body : piped,
    by: `\`${line.split('\n', 1)[0]}\``,
  };
}

/** The arguments that are no flags, nor values of the flags that `valued` matches. */
export function operandsOf(args: Word[], valued?: RegExp): Word[] {
  return args.filter(({ text }, i) => !text.startsWith('-') && !valued?.test(args[i - 1]?.text ?? ''));
}

export function hasFlag(args: Word[], flag: RegExp): boolean {
  return args.some(({ text }) => flag.test(text));
}

/** A change to the file or files that a word names. With `deep`, also to what is in a folder of that name. */
export function effectOn({ cwd, by }: Invocation, word: Word | string, change: Change, deep = false): Effect {
  const { text, isGlob } = typeof word === 'string' ? { text: word, isGlob: false } : word;
  if (!text.includes(UNKNOWN)) return { ...change, path: absolute(cwd, text), isPattern: isGlob || deep };
  const path = absolute(cwd, text.replaceAll(UNKNOWN, '**'));
  return {
    is: 'opaque',
    by,
    how: change.is === 'opaque' && change.how !== 'rewrites' ? change.how : 'may',
    path,
    isPattern: true,
  };
}

export function opaque({ by }: Invocation, how: Opacity): Change {
  return { is: 'opaque', by, how };
}
