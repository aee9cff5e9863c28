import { listOf, recordOf } from '../../../../core/json.ts';
import { absolute, type Call, type NotRun, UNKNOWN_FOLDER } from '../call.ts';
import { endingsIn } from './background.ts';
import { type About, Done, type Fields, integerOf, type Reader, stringOf, textIn, Waiting } from './format.ts';
import { effectsOf, subjectOf, type Use, useOf } from './tools.ts';

const NOT_RUN: [NotRun, RegExp][] = [
  [
    'denied',
    /^(?:Error: )?(?:The user doesn't want to|Claude requested permissions to|Permission (?:to use \w+|for this action)[\s\S]{0,2000}denied|Permission prompt was aborted|PreToolUse:|Tool use denied|This (?:Bash )?command (?:requires approval|contains multiple operations))/,
  ],
  ['tool_error', /^<tool_use_error>/],
  ['interrupted', /^(?:Exit code \d+\n)?(?:\[Request interrupted by user|Command timed out after)/],
];
const SYSTEM_ERROR = /\bE(?:ACCES|PERM|ROFS|NOSPC)\b|Permission denied/;
const BACKGROUND = /^Command (?:running in|.{0,100}moved to the) background.{0,20}ID: ([\w-]+)/;

/** Pairs the `tool_use` and `tool_result` blocks of Anthropic's messages, in whichever envelope they come. */
export class MessageReader implements Reader {
  #about: About;
  #cwd = UNKNOWN_FOLDER;
  #uses = new Waiting<Use>();
  /** Results that were written before their calls. */
  #early = new Waiting<[block: Fields, record: Fields, line: number]>();
  #background = new Waiting<Call>();
  #answered = new Done();
  #typed: Call | undefined;

  constructor(about: About) {
    this.#about = about;
  }

  read(record: Fields, line: number): Call[] {
    if (typeof record.cwd === 'string') {
      this.#cwd = absolute('/', record.cwd);
      this.#about.cwd ??= this.#cwd;
    }
    if (record.type === 'progress' || record.isCompactSummary === true) return [];
    const content = recordOf(record.message).content ?? record.content;
    const blocks = record.type === 'tool_result' ? [record] : [...listOf(content), record.tool_use].map(recordOf);
    const calls: Call[] = [];
    for (const block of blocks) {
      if (block.type === 'tool_use' || block.type === 'tool_call' || block === record.tool_use)
        calls.push(...this.#ask(block, line));
      else if (block.type === 'tool_result') calls.push(...this.#answer(block, record, line));
    }
    for (const { task, ...ending } of endingsIn(record)) {
      // It still waits, since its output may be asked for next.
      const started = this.#background.get(task);
      if (started) Object.assign(started, { line, ...ending });
    }
    if (calls.length > 0 || record.type !== 'user') return calls;
    return this.#told(textIn(content), line);
  }

  end(): Call[] {
    const unanswered = [...this.#uses.values()].map(
      (use): Call => ({ ...subjectOf(use), status: 'unanswered', output: '' }),
    );
    return [...this.#background.values(), ...unanswered];
  }

  #ask(block: Fields, line: number): Call[] {
    this.#uses.set(block.id, useOf(block, line, this.#cwd));
    const early = this.#early.take(block.id);
    return early ? this.#answer(...early) : [];
  }

  #answer(block: Fields, record: Fields, line: number): Call[] {
    const use = this.#uses.take(block.tool_use_id);
    if (!use) {
      if (block.tool_use_id !== undefined) this.#early.set(block.tool_use_id, [block, record, line]);
      return [];
    }
    // A resumed session writes some records again.
    const id = `${record.uuid ?? line} ${block.tool_use_id}`;
    if (this.#answered.has(id)) return [];
    if (record.uuid) this.#answered.add(id);
    const output = textIn(block.content ?? block.result);
    const details = recordOf(record.toolUseResult ?? record.tool_use_result);
    const call: Call = { ...subjectOf(use), line, status: 'ok', output };
    if (block.is_error === true) return [failed(call, record, block)];
    if (/^(?:Task|Bash)Output$/.test(use.tool)) return this.#polled(use, call, details);
    if (call.command === undefined) return [{ ...call, output: '', effects: effectsOf(use, output, details) }];
    if (details.interrupted === true) return [{ ...call, status: 'interrupted' }];
    const task = stringOf(details.backgroundTaskId) ?? BACKGROUND.exec(output)?.[1];
    if (task) {
      this.#background.set(task, { ...call, startLine: line, status: 'unknown', output: '' });
      return [];
    }
    const moved = /^<persisted-output>[\s\S]{0,200}saved to: (.*)/.exec(output)?.[1];
    // What the model saw has lost its indent and gained reminders.
    const printed = moved ? output : [details.stdout, details.stderr].filter((each) => stringOf(each)).join('\n');
    return [{ ...call, output: withoutNotices(printed || output), savedAs: moved?.trim().split(/[\\/]/).at(-1) }];
  }

  /** The output of a background command, and perhaps its end. */
  #polled({ input }: Use, { line, output }: Call, details: Fields): Call[] {
    const id = input.task_id ?? input.bash_id ?? input.shell_id;
    const started = this.#background.get(id);
    if (!started) return [];
    const task = recordOf(details.task ?? details);
    const tagged = (tag: string): string | undefined => new RegExp(`<${tag}>\n?([\\s\\S]*)</${tag}>`).exec(output)?.[1];
    const parts = [task.stdout ?? tagged('stdout'), task.stderr ?? tagged('stderr')].filter((each) => stringOf(each));
    started.output = stringOf(task.output, tagged('output')) ?? started.output + parts.join('\n');
    const exit = integerOf(task.exitCode, Number(tagged('exit_code')));
    if (exit === undefined) return [];
    this.#background.delete(id);
    return [{ ...started, line, exit, status: exit === 0 ? 'ok' : 'failed' }];
  }

  /** What arrives as the user's text: a command that the person ran with `!`. */
  #told(text: string, line: number): Call[] {
    const tagged = (tag: string): string | undefined => new RegExp(`<${tag}>([\\s\\S]*?)</${tag}>`).exec(text)?.[1];
    if (text.startsWith('<bash-input>'))
      this.#typed = {
        line,
        tool: 'Bash',
        cwd: this.#cwd,
        command: tagged('bash-input'),
        status: 'unknown',
        output: '',
      };
    else if (text.startsWith('<bash-stdout>') && this.#typed) {
      const output = [tagged('bash-stdout'), tagged('bash-stderr')].filter(Boolean).join('\n');
      const call = { ...this.#typed, line, output };
      this.#typed = undefined;
      return [call];
    }
    return [];
  }
}

function failed(call: Call, record: Fields, block: Fields): Call {
  const { output, command, path } = call;
  const isMarked = block.denied === true || record.toolDenialKind !== undefined;
  const marked = record.toolDenialKind === 'interrupted' ? 'interrupted' : 'denied';
  const status = isMarked ? marked : NOT_RUN.find(([, pattern]) => pattern.test(output))?.[0];
  if (path && /^(?:<tool_use_error>)?File does not exist/.test(output))
    return { ...call, status: 'tool_error', effects: [{ path, is: 'absent' }] };
  if (status) return { ...call, status };
  if (command === undefined) return { ...call, status: SYSTEM_ERROR.test(output) ? 'failed' : 'tool_error' };
  const [prefix = '', code] = /^(?:Error: )?Exit code (\d+)\n?/.exec(output) ?? [];
  return {
    ...call,
    status: 'failed',
    exit: code ? Number(code) : undefined,
    output: withoutNotices(output.slice(prefix.length)),
  };
}

function withoutNotices(output: string): string {
  const reminder = output.trimEnd().endsWith('</system-reminder>') ? output.lastIndexOf('\n<system-reminder>') : -1;
  return output
    .slice(0, reminder < 0 ? undefined : reminder)
    .replace(/\n?Shell cwd was reset to .*\n?$|^\(\w+ completed with no output\)$/, '');
}
