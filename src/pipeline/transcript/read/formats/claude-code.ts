import { listOf, recordOf } from '../../../../core/json.ts';
import type { TranscriptFormat } from './format.ts';
import { MessageReader } from './messages.ts';

const BOOKKEEPING = ['queue-operation', 'permission-mode', 'last-prompt', 'user', 'assistant'];

/** The files under `~/.claude/projects`. */
export const claudeCode: TranscriptFormat = {
  name: 'claude-code',
  recognises: ({ type, message, ...record }) =>
    ('parentUuid' in record && 'isSidechain' in record) ||
    ('sessionId' in record && BOOKKEEPING.includes(type as string) && (message !== undefined || type !== 'user')) ||
    (type === 'file-history-snapshot' && 'messageId' in record) ||
    (type === 'summary' && 'leafUuid' in record) ||
    (type === 'user' && listOf(recordOf(message).content).some((block) => recordOf(block).type === 'tool_result')),
  reader: (about) => new MessageReader(about),
};
