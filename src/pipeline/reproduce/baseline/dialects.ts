import type { MockResponse } from '../../../bundle/fixture.ts';
import type { JournalEntry } from '../../../bundle/run-report.ts';

/** A protocol that many servers speak, and whose clients need more of it than their reads show. */
interface Dialect {
  path: RegExp;
  whole: object;
  /** The same as a stream. */
  events: string[];
}

const TEXT = 'sample text';
const data = (event: object): string => `data: ${JSON.stringify(event)}`;
const named = (type: string, rest: object = {}): string => `event: ${type}\n${data({ type, ...rest })}`;

const COMPLETION = { id: 'sample-id', created: 1_767_225_600, model: 'sample-model' };
const chunk = (delta: object, finish_reason: string | null): string =>
  data({ ...COMPLETION, object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason }] });
const USAGE = { input_tokens: 42, output_tokens: 42 };
const MESSAGE = { id: 'sample-id', type: 'message', role: 'assistant', model: 'sample-model', usage: USAGE };

const OAUTH_TOKEN = { access_token: 'sample-access-token', token_type: 'Bearer', expires_in: 3600 };

const DIALECTS: Dialect[] = [
  {
    path: /\/chat\/completions$/,
    whole: {
      ...COMPLETION,
      object: 'chat.completion',
      choices: [{ index: 0, message: { role: 'assistant', content: TEXT }, finish_reason: 'stop' }],
    },
    events: [chunk({ role: 'assistant', content: TEXT }, null), chunk({ content: '.' }, 'stop'), 'data: [DONE]'],
  },
  {
    path: /\/v1\/messages$/,
    whole: { ...MESSAGE, content: [{ type: 'text', text: TEXT }], stop_reason: 'end_turn' },
    events: [
      named('message_start', { message: { ...MESSAGE, content: [] } }),
      named('content_block_start', { index: 0, content_block: { type: 'text', text: '' } }),
      named('content_block_delta', { index: 0, delta: { type: 'text_delta', text: TEXT } }),
      named('content_block_stop', { index: 0 }),
      named('message_delta', { delta: { stop_reason: 'end_turn' }, usage: USAGE }),
      named('message_stop'),
    ],
  },
];

/** Some clients take no answer from a server that does not name its product. */
export function productHeaders(request: JournalEntry['headers'] = {}): Record<string, string> {
  return /elastic/.test(String(request['user-agent'])) ? { 'x-elastic-product': 'Elasticsearch' } : {};
}

/** What a healthy response starts from, for a request in a protocol that we know. A stream is used as it is. */
export function dialectFor(path: string, body: string, wantsEvents: boolean): { body?: object; stream?: MockResponse } {
  if (/\bgrant_type\b/.test(body)) return { body: OAUTH_TOKEN };
  if (/"query": ?"(\s|\\n)*(query|mutation|fragment|\{)/.test(body)) return { body: { data: {} } };
  const dialect = /"messages": ?\[/.test(body) ? DIALECTS.find((each) => each.path.test(path)) : undefined;
  if (!dialect) return {};
  const text = dialect.events.map((event) => `${event}\n\n`).join('');
  return wantsEvents
    ? { stream: { status: 200, headers: { 'content-type': 'text/event-stream' }, text } }
    : { body: dialect.whole };
}
