import { folderAfter } from '../shell/steps.ts';
import type { TranscriptFormat } from './format.ts';
import { MessageReader } from './messages.ts';

/** `claude -p --output-format stream-json --verbose`. */
export const claudeStream: TranscriptFormat = {
  name: 'claude-stream',
  recognises: (record) =>
    'parent_tool_use_id' in record || (record.type === 'system' && record.subtype === 'init' && 'session_id' in record),
  reader(about) {
    const messages = new MessageReader(about);
    let cwd: string | undefined;
    return {
      read(record, line) {
        // The folder is stated once, and a `cd` carries over, unless it is a subagent's or leaves the project.
        const isOwn = !record.parent_tool_use_id;
        const calls = messages.read({ cwd: (isOwn && cwd) || about.cwd, ...record }, line);
        for (const call of isOwn ? calls : []) cwd = folderAfter(call, about.cwd) ?? cwd;
        return calls;
      },
      end: () => messages.end(),
    };
  },
};
