import { recordOf } from '../../../../core/json.ts';
import { type Call, UNKNOWN_FOLDER } from '../call.ts';
import { integerOf, stringOf, type TranscriptFormat } from './format.ts';
import { MessageReader } from './messages.ts';

const EXIT_CODE = /exit[_ ]?code[=:\s]+(-?\d+)/i;
const CLOSING = ['result', 'session_result', 'final', 'error'];

/** failpack's own dialect, in which a result is a record of its own. */
export const failpack: TranscriptFormat = {
  name: 'failpack',
  recognises: ({ type, message, tool_use_id }) =>
    (type === 'tool_result' && tool_use_id !== undefined) ||
    (type === 'assistant' && Array.isArray(recordOf(message).content)),
  reader(about) {
    const messages = new MessageReader(about);
    let hasFailed = false;
    return {
      read(record, line) {
        const kind = record.type ?? record.role;
        if (CLOSING.includes(kind as string)) {
          const isError = record.is_error === true || [kind, record.subtype].some((each) => each === 'error');
          if (hasFailed || !isError) return [];
          const output = stringOf(record.result, record.error, record.message) ?? '';
          const exit = integerOf(record.exit_code, record.exitCode);
          return [{ line, tool: 'session', cwd: about.cwd ?? UNKNOWN_FOLDER, status: 'failed', exit, output }];
        }
        const calls = messages.read(kind === 'tool' ? { ...record, type: 'tool_result' } : record, line).map(withExit);
        hasFailed ||= calls.some(({ status, exit }) => status === 'failed' || exit);
        return calls;
      },
      end: () => messages.end(),
    };
  },
};

function withExit(call: Call): Call {
  const code = call.status === 'ok' ? undefined : EXIT_CODE.exec(call.output)?.[1];
  if (code === undefined) return call;
  return { ...call, exit: Number(code), output: call.output.replace(/^exit[_ ]?code[=:\s]+-?\d+$/im, '').trimEnd() };
}
