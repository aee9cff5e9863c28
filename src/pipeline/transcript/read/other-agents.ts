import { listOf, recordOf } from '../../../core/json.ts';
import type { Fields } from './formats/format.ts';

/** By the key or the type that marks a tool call. */
const FORMS = new Map<unknown, string>([
  ['functionCall', 'Qwen Code or Gemini CLI'],
  ['toolCalls', 'Gemini CLI'],
  ['tool_calls', "OpenAI's chat API"],
  ['tool-call', "Vercel's AI SDK"],
  ['toolUse', 'Amazon Bedrock'],
  ['toolCall', 'another agent'],
]);

/** Other agents copy the outside of Claude Code's records. Read as its own, their sessions would show no failure. */
export function otherAgentOf(record: Fields): string | undefined {
  const message = recordOf(record.message ?? record);
  const parts = [record, message, ...listOf(message.parts), ...listOf(message.content)].map(recordOf);
  const marks = parts.flatMap((part) => [part.type, ...Object.keys(part).filter((key) => part[key] !== null)]);
  return marks.map((mark) => FORMS.get(mark)).find(Boolean);
}
