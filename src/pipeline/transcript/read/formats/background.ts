import { listOf, recordOf } from '../../../../core/json.ts';
import type { Call } from '../call.ts';
import { type Fields, stringOf } from './format.ts';

const STATUSES = new Map<unknown, Call['status']>([
  ['completed', 'ok'],
  ['failed', 'failed'],
  ['killed', 'interrupted'],
  ['stopped', 'interrupted'],
]);

type Ending = Pick<Call, 'status' | 'exit'> & { task: unknown };

/** The background commands whose end a record of Claude Code's announces. */
export function endingsIn(record: Fields): Ending[] {
  if (record.subtype === 'task_notification') return endingOf(record.task_id, record.status, stringOf(record.summary));
  return textsToAgent(record)
    .filter((text) => /^\s*<(?:task-notification|system-reminder)>/.test(text))
    .flatMap((text) => text.split('<task-notification>').slice(1))
    .flatMap((text) => {
      const tagged = (tag: string): string | undefined => text.split(`<${tag}>`)[1]?.split(`</${tag}>`)[0];
      return endingOf(tagged('task-id'), tagged('status'), tagged('summary') ?? text);
    });
}

/** An idle agent is told in the user's turn, and a busy one through the queue. */
function textsToAgent({ type, message, content, attachment }: Fields): string[] {
  if (type !== 'user' && type !== 'attachment' && type !== 'queue-operation') return [];
  const told = recordOf(attachment).prompt ?? recordOf(message).content ?? content;
  return [told, ...listOf(told).map((block) => recordOf(block).text)].filter((text) => typeof text === 'string');
}

function endingOf(task: unknown, stated: unknown, summary = ''): Ending[] {
  // The agent's own description comes first, in quotes, and may speak of an exit code.
  const code = /exit code (\d+)/.exec(summary.slice(summary.lastIndexOf('"') + 1))?.[1];
  const status = STATUSES.get(stated);
  if (code && status !== 'interrupted') return [{ task, status: code === '0' ? 'ok' : 'failed', exit: Number(code) }];
  return status ? [{ task, status }] : [];
}
