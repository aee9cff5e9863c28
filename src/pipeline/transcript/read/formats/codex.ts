import { recordOf } from '../../../../core/json.ts';
import { absolute, type Call, type Effect, hasEnded, UNKNOWN_FOLDER } from '../call.ts';
import { patchEffects } from '../patches.ts';
import { changed, commandOf, executed, type Result, resultOf } from './codex-results.ts';
import { toolsCalledBy } from './codex-script.ts';
import {
  type About,
  Done,
  type Fields,
  parseFields,
  type Reader,
  stringOf,
  type TranscriptFormat,
  textIn,
  Waiting,
} from './format.ts';

const ENVELOPES = ['session_meta', 'response_item', 'turn_context', 'event_msg'];
const SHELL = /^(?:shell|shell_command|exec_command|local_shell|container\.exec)$/;

/** The rollouts under `~/.codex/sessions`. */
export const codex: TranscriptFormat = {
  name: 'codex',
  recognises: (record) =>
    ('payload' in record && ENVELOPES.includes(record.type as string)) ||
    record.record_type === 'state' ||
    (record.type === 'function_call' && 'call_id' in record),
  reader: (about) => new RolloutReader(about),
};

/** A call that has no result yet. One that `polls` asks for more of a running command. */
type Asked = Call & { polls?: unknown };

class RolloutReader implements Reader {
  #about: About;
  #cwd = UNKNOWN_FOLDER;
  /** A script may hold several calls. */
  #asked = new Waiting<Asked[]>();
  #running = new Waiting<Call>();
  /** What each script that yielded has printed so far. */
  #yielded = new WeakMap<Asked[], string>();
  /** Results that were written before their calls. */
  #early = new Waiting<[text: string, line: number]>();
  /** Events repeat what results say. */
  #done = new Done();

  constructor(about: About) {
    this.#about = about;
  }

  read(record: Fields, line: number): Call[] {
    const item = recordOf(record.payload ?? record);
    this.#about.commit ??= stringOf(recordOf(item.git).commit_hash);
    const context =
      item.type === 'message' ? /^<environment_context>\s*<cwd>(.*)<\/cwd>/.exec(textIn(item.content)) : null;
    const cwd = record.type === 'session_meta' || record.type === 'turn_context' ? item.cwd : context?.[1];
    if (typeof cwd === 'string') {
      this.#cwd = absolute('/', cwd);
      this.#about.cwd ??= this.#cwd;
    }
    const { type, call_id: id } = item;
    if (type === 'function_call' || type === 'custom_tool_call' || type === 'local_shell_call') {
      const [name, given] = [stringOf(item.name) ?? 'shell', item.arguments ?? item.input ?? item.action];
      if (!this.#done.has(id)) this.#asked.set(id, this.#callsOf(name, given, line));
      const early = this.#early.take(id);
      return early ? this.#answer(id, ...early) : [];
    }
    if (type === 'function_call_output' || type === 'custom_tool_call_output')
      return this.#answer(id, textIn(item.output), line);
    if (type === 'exec_command_end') return this.#report(id, executed(item, line, this.#cwd));
    const inner = recordOf(type === 'item_completed' && item.item);
    if (inner.type === 'CommandExecution') return this.#report(inner.id, executed(inner, line, this.#cwd));
    if (inner.type === 'FileChange') return this.#report(inner.id, changed(inner, line, this.#cwd));
    return type === 'patch_apply_end' ? this.#report(id, changed(item, line, this.#cwd)) : [];
  }

  end(): Call[] {
    return [...this.#running.values(), ...[...this.#asked.values()].flat().filter(({ polls }) => polls === undefined)];
  }

  #callsOf(name: string, given: unknown, line: number): Asked[] {
    if (name === 'wait') return this.#asked.take(`cell ${parseFields(given).cell_id}`) ?? [];
    const uses = name === 'exec' ? toolsCalledBy(stringOf(given) ?? '') : [[name, given] as const];
    return uses.flatMap(([tool, input]) => this.#ask(tool, input, line));
  }

  #ask(tool: string, given: unknown, line: number): Asked[] {
    const input = parseFields(given);
    const cwd = absolute(this.#cwd, stringOf(input.workdir, input.working_directory) ?? '.');
    const call: Call = { line, tool, cwd, status: 'unanswered', output: '' };
    if (tool === 'write_stdin') return [{ ...call, polls: input.session_id ?? null }];
    if (SHELL.test(tool)) return [{ ...call, command: commandOf(input.cmd ?? input.command) }];
    if (tool !== 'apply_patch') return [];
    const effects = patchEffects(stringOf(input.input, input.patch, given) ?? '', cwd);
    return [{ ...call, path: effects[0]?.path, effects }];
  }

  #answer(id: unknown, text: string, line: number): Call[] {
    const asked = this.#asked.take(id);
    if (!asked) {
      if (id !== undefined && !this.#done.has(id)) this.#early.set(id, [text, line]);
      return [];
    }
    const { session, cell, stopped, ...result } = resultOf(text, this.#yielded.get(asked));
    if (session === undefined) this.#done.add(id);
    if (cell !== undefined) {
      this.#asked.set(`cell ${cell}`, asked);
      this.#yielded.set(asked, result.output);
      return [];
    }
    const hasRun = hasEnded(result.status);
    return reached(asked, stopped).flatMap(({ polls, ...call }, i, all): Call[] => {
      if (call.effects) {
        const isApplied = hasRun && (result.status !== 'failed' || asked.length > 1);
        const status = isApplied ? 'ok' : hasRun ? 'tool_error' : result.status;
        return [
          { ...call, line, status, output: isApplied ? '' : result.output, effects: isApplied ? call.effects : [] },
        ];
      }
      // What a script printed cannot be shared out among its commands.
      const isOwn = !hasRun || all.every((other, j) => j === i || other.effects);
      const started = polls === undefined ? call : this.#running.take(polls);
      if (!started) return [];
      const now: Call = { ...started, line, ...(isOwn ? result : { status: 'unrecorded' }) };
      now.output = started.output + (isOwn ? result.output : '');
      if (session === undefined) return [now];
      this.#running.set(session, { startLine: line, ...now });
      return [];
    });
  }

  /** An event is more exact than a result's text, but for a patch. A script's calls have ids that the script lacks. */
  #report(id: unknown, call: Call): Call[] {
    if (this.#done.has(id)) return [];
    this.#done.add(id);
    const isSame = (other: Asked): boolean => other.command === call.command && other.polls === undefined;
    const own = this.#asked.take(id);
    const asked = own ?? [...this.#asked.values()].findLast((each) => each.some(isSame)) ?? [];
    const at = own ? 0 : asked.findIndex(isSame);
    // A script's earlier patches were applied, or it would not have come this far.
    const before = asked.splice(0, at + 1);
    const twin = before.pop();
    const patches = before.filter(({ effects }) => effects).map((each): Call => ({ ...each, status: 'ok' }));
    const [session, started] = [...this.#running].find(([, each]) => !twin && isSame(each)) ?? [];
    this.#running.delete(session);
    const effects = call.effects && (twin?.effects ?? call.effects);
    return [...patches, { ...call, effects, startLine: started?.startLine }];
  }
}

/** The calls of a script that it may have come to. A patch that it may not have leaves its files unknown. */
function reached(asked: Asked[], stopped: Result['stopped']): Asked[] {
  const first = asked.findIndex(({ effects }) => !effects);
  if (!stopped || first < 0) return asked;
  const end = stopped === 'here' ? asked.findLastIndex(({ effects }) => !effects) + 1 : asked.length;
  const doubted = ({ path }: Effect): Effect => ({ path, is: 'opaque', by: 'a script that failed', how: 'may' });
  return asked.slice(0, end).map((call, i) => (i > first ? { ...call, effects: call.effects?.map(doubted) } : call));
}
