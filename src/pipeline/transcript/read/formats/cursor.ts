import { listOf, recordOf } from '../../../../core/json.ts';
import { type Call, UNKNOWN_FOLDER } from '../call.ts';
import { folderAfter } from '../shell/steps.ts';
import { stringOf, type TranscriptFormat } from './format.ts';
import { MessageReader } from './messages.ts';
import { effectsOf, subjectOf, useOf } from './tools.ts';

/** Cursor keeps what the agent asked for, and no result. */
export const cursor: TranscriptFormat = {
  name: 'cursor',
  recognises: ({ role, message, type }) =>
    type === undefined && (role === 'user' || role === 'assistant') && typeof message === 'object',
  reader(about) {
    // Some files do have results. Those calls have ids.
    const paired = new MessageReader(about);
    const asked = new Map<number, Call[]>();
    let cwd = UNKNOWN_FOLDER;
    return {
      read(record, line) {
        const blocks = listOf(recordOf(record.message).content).map(recordOf);
        const calls = blocks
          .filter(({ type }) => type === 'tool_use')
          .map((block): Call => {
            // Nothing says whether the shell is the same one. The same `cd` again shows that it is not.
            const target = /^cd (?:\.\/)?([\w./-]*\w)/.exec(stringOf(recordOf(block.input).command) ?? '')?.[1];
            if (target && cwd.endsWith(`/${target}`)) cwd = cwd.slice(0, -target.length - 1) || cwd;
            const use = useOf(block, line, cwd);
            const effects = effectsOf(use).map((effect) => ({ ...effect, unconfirmed: true }));
            const call: Call = { ...subjectOf(use), status: 'unrecorded', output: '', effects };
            if (use.cwd === cwd) cwd = folderAfter(call) ?? cwd;
            return call;
          });
        if (calls.length > 0 && !blocks.some(({ id }) => id !== undefined)) return calls;
        if (calls.length > 0) asked.set(line, calls);
        const answered = paired.read(record, line);
        if (answered.length > 0) asked.clear();
        return answered;
      },
      end: () => [...asked.values()].flat(),
    };
  },
};
