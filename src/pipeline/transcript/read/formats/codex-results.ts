import { listOf, recordOf } from '../../../../core/json.ts';
import { quoteForShell } from '../../../../core/shell.ts';
import { absolute, type Call, type Effect } from '../call.ts';
import { diffHunks } from '../patches.ts';
import { type Fields, integerOf, parseFields, stringOf } from './format.ts';

const HEADER = /^(?:Command: |Chunk ID: |Exit code: |Wall time|Script (?:failed|completed|running|terminated))/;
const DENIED =
  /^(?:.{0,60}\brejected\b|.{0,60}\bRejected\(|(?:Script error:\n)?approval policy is|.{0,60}blocked by policy)/;

export type Result = Pick<Call, 'status' | 'exit' | 'output'> & {
  /** The process goes on under this id. */
  session?: number;
  /** The script goes on under this id, and a later `wait` gives the rest. */
  cell?: string;
  /** The script ended early: at the command whose result this is, or somewhere after it. */
  stopped?: 'here' | 'later';
};

/** Codex has no flag for an error, and has worded a result in five ways. `earlier` is what a script has yielded. */
export function resultOf(text: string, earlier = ''): Result {
  const wrapped = parseFields(text);
  if (typeof wrapped.output === 'string') {
    const exit = integerOf(recordOf(wrapped.metadata).exit_code, wrapped.exit_code);
    return { ...ended(exit, wrapped.output), session: exit === undefined ? integerOf(wrapped.session_id) : undefined };
  }
  const at = HEADER.test(text) ? text.search(/^Output:$/m) : -1;
  if (at >= 0) {
    const [header, body] = [text.slice(0, at), text.slice(at + 'Output:\n'.length)];
    if (header.startsWith('Script ')) return scriptResult(header, earlier + body.replace(/^\n/, ''));
    const number = (pattern: RegExp): number | undefined => integerOf(Number(pattern.exec(header)?.[1]));
    const exit = number(/^(?:Exit code:|Process exited with code) (-?\d+)/m);
    return { ...ended(exit, body.replace(/^Total output lines: \d+\n\n/, '')), session: number(/session ID (\d+)/) };
  }
  const [, code, output = ''] = /^.{0,60}failed in sandbox.{0,200}?exit code: (\d+), stdout: (.*)/s.exec(text) ?? [];
  if (code) return ended(Number(code), output);
  const isRefused =
    DENIED.test(text) || /^(?:aborted|execution error|failed to parse|\w+ (?:verification )?failed)/.test(text);
  return isRefused ? refused(text) : ended(undefined, text);
}

function scriptResult(header: string, printed: string): Result {
  const cell = /^Script running with cell ID (\S+)/.exec(header)?.[1];
  if (cell) return { status: 'unanswered', output: printed, cell };
  if (header.startsWith('Script terminated')) return { status: 'interrupted', output: printed };
  if (header.startsWith('Script completed')) return { ...resultOf(printed), session: undefined };
  // A command that fails throws its whole result.
  const [before = '', error = ''] = printed.split(/^Script error:\n(?:Error: )?/m);
  const thrown = resultOf(error);
  if (thrown.exit !== undefined) return { ...thrown, stopped: 'here' };
  if (thrown.status === 'interrupted') return thrown;
  const shown = resultOf(before);
  return shown.exit === undefined ? refused(printed.trim()) : { ...shown, stopped: 'later' };
}

function ended(exit: number | undefined, output: string): Result {
  if (output.startsWith('command timed out after')) return { status: 'interrupted', output };
  return { status: exit === undefined ? 'unknown' : exit === 0 ? 'ok' : 'failed', exit, output };
}

function refused(output: string): Result {
  return {
    status: DENIED.test(output) ? 'denied' : output.startsWith('aborted') ? 'interrupted' : 'tool_error',
    output,
  };
}

/** A line for the shell, from one or from a program's arguments. */
export function commandOf(given: unknown): string | undefined {
  if (!Array.isArray(given)) return stringOf(given);
  const words = given.map((word) => stringOf(word) ?? '');
  const isWrapped =
    words.length === 3 && /(?:^|\/)(?:ba|z|da)?sh$/.test(words[0] ?? '') && /^-l?c$/.test(words[1] ?? '');
  return isWrapped ? words[2] : words.map(quoteForShell).join(' ');
}

/** Of an event that reports a command's end. */
export function executed(item: Fields, line: number, cwd: string): Call {
  const output = stringOf(item.aggregated_output) ?? `${stringOf(item.stdout) ?? ''}${stringOf(item.stderr) ?? ''}`;
  return {
    line,
    tool: 'shell',
    cwd: absolute(cwd, stringOf(item.cwd)?.replace(/^file:\/\//, '') ?? '.'),
    command: commandOf(item.command),
    ...(item.status === 'declined' ? { status: 'denied', output } : ended(integerOf(item.exit_code), output)),
  };
}

/** Of an event that reports changed files: by path with their contents, or as a list with none. */
export function changed({ changes, status, success }: Fields, line: number, cwd: string): Call {
  const listed = listOf(changes).map((each): [string, unknown] => [stringOf(recordOf(each).path) ?? '', each]);
  const effects = [...listed, ...Object.entries(recordOf(changes))].flatMap(([name, given]): Effect[] => {
    const { type, kind = type, content, unified_diff: diff, move_path: moved } = recordOf(given);
    const path = absolute(cwd, name);
    if (kind === 'delete') return [{ path, is: 'remove' }];
    const hunks = typeof diff === 'string' ? diffHunks(diff) : undefined;
    const effect: Effect =
      typeof content === 'string'
        ? { path, is: 'write', text: content }
        : hunks
          ? { path, is: 'hunks', hunks }
          : { path, is: 'opaque', by: 'a patch that the transcript does not hold', how: 'rewrites' };
    if (typeof moved !== 'string') return [effect];
    return [effect, { path: absolute(cwd, moved), is: 'copy', from: path }, { path, is: 'remove' }];
  });
  const call = { line, tool: 'apply_patch', cwd, path: effects[0]?.path, output: '' };
  if (status === 'declined') return { ...call, status: 'denied' };
  return status === 'failed' || success === false
    ? { ...call, status: 'tool_error' }
    : { ...call, status: 'ok', effects };
}
