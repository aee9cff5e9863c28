import { absolute, type Call, type Effect, isInside } from '../call.ts';
import { effectOn, hasFlag, type Invocation, invocationOf, opaque, operandsOf } from './invocation.ts';
import { type Command, type Pipeline, parseShell, UNKNOWN, unescaped } from './parse.ts';
import { writtenBy } from './writers.ts';

const RUNS_CODE =
  /^(?:node|nodejs|tsx|ts-node|tsc|vitest|jest|mocha|ava|tap|c8|nyc|eslint|biome|playwright|cypress|jasmine|karma|turbo|deno|python[\d.]*|py\.?test|unittest|doctest|tox|nox|mypy|pyright|ruff|flake8|pylint|coverage|nose2|behave|make|just|go|gotestsum|cargo|ctest|mvnw?|gradlew?|java|dotnet|ruby|rake|rspec|bundle|php|phpunit|pest|perl|prove|bats|(?:ba|z)?sh)$/;
/** These run a project's tasks by name. Some also look after its tools and packages. */
const RUNS_TASKS =
  /^(?:mise|task|go-task|hatch|pixi|pdm|rye|poe|inv(?:oke)?|doit|nx|lerna|moon|rushx?|gulp|grunt|ng|composer|bazel(?:isk)?|buck2?|pants|earthly|mage|ninja|meson|sbt|ant|lein|mix|rails|swift|dart|flutter|zig|stack|cabal)$/;
const LOOKS_AFTER_TOOLS =
  /^(?:use|trust|activate|env|shell|self|self-update|settings|plugins?|tasks|current|which|where|doctor|help|new|create|generate|g|graph|reset|clean|shutdown|fetch|[ac]?query|sync|lock|search|upgrade|require|dump-?autoload|pub|deps\.\w+|bootstrap)$/;
const MANAGES =
  /^(?:install|i|ci|add|remove|uninstall|update|ls|list|view|info|show|why|outdated|audit|config|init|pack|publish|version|pkg|cache|root|bin|whoami)$/;
const SILENT = /^(?:mkdir|chmod|sleep|true|:|set|unset|source|\.|cd|pushd|popd|[()}])$/;

/** One pipeline of a command line, by what it is for. */
export interface Step {
  pipeline: Pipeline;
  /** One for each of its commands. */
  invocations: Invocation[];
  cwd: string;
  /** A `program` runs the project's code, a `setting` sets a variable, and what is `silent` does not matter. */
  role: 'program' | 'edit' | 'setting' | 'silent' | 'other';
  /** What it prints, where the line alone says that. */
  prints?: string;
  effects: Effect[];
}

/** The line that a shell was given, where it is only `bash -c LINE`. */
export function unwrapped(command: string): string {
  if (!/^\S*\b(?:ba|z|da)?sh -l?c /.test(command)) return command;
  const [only, other] = parseShell(command).flatMap(({ commands }) => commands);
  const script = only?.words.length === 3 && !other ? only.words[2]?.text : undefined;
  return script === undefined || script.includes(UNKNOWN) ? command : script;
}

export function stepsOf(command: string, start: string): { steps: Step[]; cwd: string } {
  let cwd = start;
  const stack: string[] = [];
  const steps = parseShell(unwrapped(command)).map((pipeline) => {
    const step = stepOf(...inOwnFolder(pipeline, cwd));
    const { name, args } = step.invocations[0] as Invocation;
    const target = operandsOf(args)[0]?.text;
    if (name === '(' || name === 'pushd') stack.push(cwd);
    if (name === ')' || name === 'popd') cwd = stack.pop() ?? cwd;
    // `cd "$(git rev-parse --show-toplevel)"` and `cd -` mostly lead back to the start.
    else if (name === 'cd' || name === 'pushd')
      cwd = !target || target.includes(UNKNOWN) ? start : absolute(cwd, target);
    return step;
  });
  return { steps, cwd };
}

/** Where a shell that lives on is after a call. Outside `root` it is put back there. */
export function folderAfter({ command, cwd, status }: Call, root?: string): string | undefined {
  if (!command?.includes('cd ') || (status !== 'ok' && status !== 'unrecorded')) return undefined;
  const after = stepsOf(command, cwd).cwd;
  return root === undefined || isInside(root, after) ? after : root;
}

/** `npm --prefix api test` is `npm test` in `api`. */
function inOwnFolder(pipeline: Pipeline, cwd: string): [Pipeline, string] {
  const [command, ...filters] = pipeline.commands as [Command, ...Command[]];
  const { words } = command;
  const at = words.findIndex(({ text }) => /^(?:--|-C|--(?:prefix|dir|cwd)(?:=.*)?)$/.test(text));
  const [flag = '--', joined] = words[at]?.text.split(/=(.*)/s) ?? [];
  const folder = joined ?? words[at + 1]?.text;
  if (!/^(?:npm|pnpm|yarn)$/.test(words[0]?.text ?? '') || flag === '--' || !folder || folder.includes(UNKNOWN))
    return [pipeline, cwd];
  // A redirect is still from the shell's folder.
  if (command.redirects.some(({ operator, target }) => !operator.endsWith('&') && !target.text.startsWith('/')))
    return [pipeline, cwd];
  const rest = words.toSpliced(at, joined === undefined ? 2 : 1);
  return [{ ...pipeline, commands: [{ ...command, words: rest }, ...filters] }, absolute(cwd, folder)];
}

function stepOf(pipeline: Pipeline, cwd: string): Step {
  const step: Step = { pipeline, invocations: [], cwd, role: 'other', effects: [] };
  let isEdit = false;
  for (const command of pipeline.commands) {
    const it = invocationOf(command, cwd, step.prints);
    const written = writtenBy(it);
    const printed = printedBy(it);
    const outputs = outputsOf(command, it, printed);
    step.invocations.push(it);
    step.effects.push(...(written ?? []), ...outputs);
    step.prints = command.redirects.some(({ operator }) => /^[1&]?>[>|]?$/.test(operator)) ? '' : printed;
    if (!written && runsCode(it)) step.role = 'program';
    isEdit ||= written !== undefined || outputs.length > 0;
  }
  const { name } = step.invocations[0] as Invocation;
  if (step.role === 'program') return step;
  if (isEdit) return { ...step, role: 'edit' };
  return { ...step, role: name === '' || name === 'export' ? 'setting' : SILENT.test(name) ? 'silent' : 'other' };
}

function runsCode({ name, program, args, isLaunched }: Invocation): boolean {
  const asksVersion = /^(?:node|tsc|ruby|perl|php)$/.test(name) ? /^(?:--version|-v)$/ : /^(?:--version|-V|version)$/;
  if (args.length === 1 && hasFlag(args, asksVersion)) return false;
  if (/^(?:pip[\d.]*|venv|json\.tool|activate)$/.test(name)) return false;
  if (/^(?:npm|yarn|pnpm|bun)$/.test(name)) return !MANAGES.test(operandsOf(args)[0]?.text ?? 'install');
  if (RUNS_TASKS.test(name) && !isLaunched) return runsTask(args);
  return isLaunched || RUNS_CODE.test(name) || /^[^/].*\//.test(program);
}

function runsTask(args: Invocation['args']): boolean {
  const task = operandsOf(args)[0]?.text;
  if (task === undefined) return !hasFlag(args, /^(?:-[hl]|--help|--list(?:-all)?)$/);
  // `ci` installs under npm, and here is the name of a task.
  return task === 'ci' || !(MANAGES.test(task) || LOOKS_AFTER_TOOLS.test(task));
}

function printedBy({ name, args, input }: Invocation): string | undefined {
  const words = args.map(({ text, isGlob }) => (isGlob ? UNKNOWN : text));
  let text: string | undefined;
  if (name === 'tee' || (name === 'cat' && words.every((word) => word === '-'))) text = input;
  else if (name === '' || name === ':' || name === 'true') text = '';
  else if (name === 'echo') {
    const flags = /^-[neE]+$/.test(words[0] ?? '') ? (words.shift() as string) : '';
    const line = words.join(' ');
    // zsh reads the escapes unasked, and bash does not.
    const said = flags.includes('e') ? unescaped(line) : line === unescaped(line) ? line : UNKNOWN;
    text = flags.includes('n') ? said : `${said}\n`;
  } else if (name === 'printf') {
    const [format = UNKNOWN, ...values] = words[0] === '--' ? words.slice(1) : words;
    const once = (): string =>
      unescaped(format).replace(/%.?/gs, (found) =>
        found === '%%' ? '%' : found === '%s' ? (values.shift() ?? '') : UNKNOWN,
      );
    text = once();
    while (values.length > 0 && /%s/.test(format.replaceAll('%%', ''))) text += once();
  }
  return text?.includes(UNKNOWN) ? undefined : text;
}

/** The files that a command's output goes to. */
function outputsOf({ redirects }: Command, it: Invocation, printed: string | undefined): Effect[] {
  const [source, other] = it.name === 'cat' ? it.args : [];
  const from = source && !other && !source.isGlob && !/^-|\0/.test(source.text) && absolute(it.cwd, source.text);
  const targets = [
    ...redirects
      .filter(({ operator }) => /^[\d&]?>[>|]?$/.test(operator))
      .map(({ operator, target }) => ({
        target,
        appends: operator.endsWith('>>'),
        isErrors: operator.startsWith('2'),
      })),
    ...(it.name === 'tee' ? operandsOf(it.args) : []).map((target) => ({
      target,
      appends: hasFlag(it.args, /^(?:-a|--append)$/),
      isErrors: false,
    })),
  ];
  return targets
    .filter(({ target: { text } }) => !text.startsWith('/dev/') && !text.startsWith(UNKNOWN))
    .map(({ target, appends, isErrors }) => {
      if (printed !== undefined && !isErrors)
        return effectOn(it, target, { is: appends ? 'append' : 'write', text: printed });
      return effectOn(it, target, from && !appends && !isErrors ? { is: 'copy', from } : opaque(it, 'rewrites'));
    });
}
