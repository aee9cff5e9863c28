import { recordOf } from '../../../../core/json.ts';
import { UNKNOWN_FOLDER } from '../call.ts';
import { changed, executed } from './codex-results.ts';
import type { TranscriptFormat } from './format.ts';

/** `codex exec --json`, which names the files that changed and holds no patch. */
export const codexExec: TranscriptFormat = {
  name: 'codex-exec',
  recognises: ({ type, thread_id }) => type === 'thread.started' && thread_id !== undefined,
  reader: () => ({
    read(record, line) {
      const item = recordOf(record.type === 'item.completed' && record.item);
      if (item.type === 'command_execution') return [executed(item, line, UNKNOWN_FOLDER)];
      return item.type === 'file_change' ? [changed(item, line, UNKNOWN_FOLDER)] : [];
    },
    end: () => [],
  }),
};
