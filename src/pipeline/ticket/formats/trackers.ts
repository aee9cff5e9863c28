import { z } from 'zod';
import { tryParseJson } from '../../../core/json.ts';
import { type Format, type Ticket, ticketText } from './format.ts';
import { htmlToText } from './html.ts';

const text = z.string().nullish();
const list = <T>(item: z.ZodType<T>) => z.array(item).catch([]);

/** Resolves to undefined for JSON of another shape. */
type Reader = (value: unknown) => Promise<Ticket | undefined>;

function reader<T>(schema: z.ZodType<T>, toTicket: (value: T) => Ticket | Promise<Ticket>): Reader {
  return async (value) => {
    const parsed = schema.safeParse(value);
    return parsed.success ? toTicket(parsed.data) : undefined;
  };
}

const zendeskComment = z.object({ public: z.boolean(), body: text, plain_body: text });
const zendeskTicket = z.object({
  subject: z.string().nullable(),
  description: z.string(),
  created_at: text,
  comments: list(zendeskComment),
});
// Agents' own notes are not the customer's to share.
const published = (comments: z.infer<typeof zendeskComment>[]): Ticket['messages'] =>
  comments.filter((each) => each.public).map((each) => each.body ?? each.plain_body);
const fromZendesk = ({ subject, description, created_at, comments }: z.infer<typeof zendeskTicket>): Ticket => ({
  subject,
  date: created_at,
  messages: [description, ...published(comments)],
});

const jiraComment = z.object({
  body: z.unknown(),
  jsdPublic: z.boolean().optional(),
  visibility: z.unknown().optional(),
});
const jiraFields = z.object({
  summary: z.string(),
  created: text,
  description: z.unknown().optional(),
  environment: z.unknown().optional(),
  comment: z.object({ comments: list(jiraComment) }).nullish(),
});
const intercomPart = z.object({ part_type: text, body: text });

const READERS: Reader[] = [
  reader(z.object({ ticket: zendeskTicket, comments: list(zendeskComment) }), ({ ticket, comments }) =>
    fromZendesk({ ...ticket, comments: [...ticket.comments, ...comments] }),
  ),
  reader(zendeskTicket, fromZendesk),
  reader(z.object({ fields: jiraFields }), ({ fields }) => {
    const comments = (fields.comment?.comments ?? []).filter(
      ({ jsdPublic, visibility }) => jsdPublic !== false && !visibility,
    );
    return {
      subject: fields.summary,
      date: fields.created,
      messages: [fields.description, fields.environment, ...comments.map(({ body }) => body)].map(jiraText),
    };
  }),
  reader(
    // A post in a program's own data has a title and a body too, and no number.
    z.object({
      number: z.int(),
      title: z.string(),
      body: z.string().nullable(),
      created_at: text,
      createdAt: text,
      comments: list(z.object({ body: text })),
    }),
    ({ title, body, created_at, createdAt, comments }) => ({
      subject: title,
      date: created_at ?? createdAt,
      messages: [body, ...comments.map((each) => each.body)],
    }),
  ),
  reader(
    z.object({
      type: z.literal('conversation'),
      title: text,
      created_at: z.number().nullish(),
      source: z.object({ subject: text, body: text }),
      conversation_parts: z.object({ conversation_parts: list(intercomPart) }).nullish(),
    }),
    async ({ title, created_at, source, conversation_parts: parts }) => {
      const bodies = [
        source,
        ...(parts?.conversation_parts ?? []).filter(({ part_type }) => !part_type?.startsWith('note')),
      ];
      return {
        subject: title || (await htmlToText(source.subject ?? '')),
        date: created_at,
        messages: await Promise.all(bodies.map(({ body }) => htmlToText(body ?? ''))),
      };
    },
  ),
  reader(z.object({ comments: z.array(zendeskComment).min(1) }), ({ comments }) => ({ messages: published(comments) })),
];

/** Exports from Zendesk, Jira, GitHub and Intercom. One that holds several tickets gives a file for each. */
export const trackers: Format = {
  mayBe: (head) => /^\s*[[{]/.test(head) && /"(subject|fields|title|conversation|author_id)"/.test(head),
  async read(source, name) {
    const parse = (json: string): unknown => tryParseJson(json, z.unknown());
    const whole = parse(source) ?? source.trim().split('\n').map(parse);
    const { issues, tickets, conversations } = Object(whole);
    const items = [whole, issues, tickets, conversations].find(Array.isArray) ?? [whole];
    const found: Ticket[] = [];
    for (const item of items) {
      const [ticket] = (await Promise.all(READERS.map((read) => read(item)))).filter(Boolean);
      if (!ticket) return undefined;
      found.push(ticket);
    }
    return found.map((ticket, i) => ({
      name: `${name}${found.length > 1 ? `-${i + 1}` : ''}.md`,
      content: ticketText(ticket),
    }));
  },
};

/** Jira's second API gives text, and its third a tree. */
function jiraText(node: unknown): string {
  if (typeof node !== 'object' || node === null) return typeof node === 'string' ? node : '';
  const {
    type,
    text: leaf,
    content,
    attrs,
  } = node as { type?: string; text?: string; content?: unknown; attrs?: { language?: string } };
  if (type === 'text' || type === 'hardBreak') return String(leaf ?? '\n');
  const inner = Array.isArray(content) ? content.map(jiraText).join('') : '';
  if (type === 'codeBlock') return `\`\`\`${attrs?.language ?? ''}\n${inner}\n\`\`\`\n\n`;
  return type === 'paragraph' || type === 'heading' ? `${inner}\n\n` : inner;
}
