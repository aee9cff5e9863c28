import { type Format, ticketText } from './format.ts';
import { htmlToText } from './html.ts';

export const mail: Format = {
  mayBe(head) {
    const headers = head.slice(0, head.search(/\n\r?\n|$/));
    return (
      /^([\w-]+: |From )/.test(headers) &&
      /^from:/im.test(headers) &&
      /^(mime-version|message-id|received|content-type|date):/im.test(headers)
    );
  },
  async read(text, name, bytes) {
    const { default: PostalMime } = await import('postal-mime');
    const raw = await bytes();
    // Its parts name their own encodings, unless an editor saved the whole file in another, or with CR alone.
    const message = await PostalMime.parse(
      /^[\w-]/.test(raw.toString('latin1', 0, 1)) && raw[1] !== 0 && raw.includes('\n') ? raw : text,
    ).catch(() => undefined);
    if (!message) return undefined;
    // The plain part is usually wrapped, which breaks code.
    const body =
      message.html && (!message.text || /<pre\b/i.test(message.html)) ? await htmlToText(message.html) : message.text;
    const attachments = message.attachments.map(({ filename, content }, i) => ({
      name: filename || `attachment-${i + 1}`,
      content: typeof content === 'string' ? Buffer.from(content) : Buffer.from(new Uint8Array(content)),
    }));
    return [
      { name: `${name}.md`, content: ticketText({ subject: message.subject, date: message.date, messages: [body] }) },
      ...attachments,
    ];
  },
};
