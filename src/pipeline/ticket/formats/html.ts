import { type Format, ticketText } from './format.ts';

export const html: Format = {
  mayBe: (head) => /^\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|body|div|p|meta)\b/i.test(head),
  async read(text, name) {
    const subject = /<title>([^<]{1,300})<\/title>/i.exec(text)?.[1];
    return [
      {
        name: `${name}.md`,
        content: ticketText({ subject: subject && (await htmlToText(subject)), messages: [await htmlToText(text)] }),
      },
    ];
  },
};

/** Keeps preformatted text as it is, in a fence, since that is where code and traces are. */
export async function htmlToText(markup: string): Promise<string> {
  const { convert } = await import('html-to-text');
  const text = convert(markup, {
    wordwrap: false,
    // No-break spaces are how mail programs keep indentation.
    whitespaceCharacters: ' \t\r\n\f',
    limits: { maxDepth: 200 },
    formatters: {
      fenced(element, walk, builder) {
        builder.openBlock({ isPre: true, leadingLineBreaks: 2 });
        builder.addInline('```\n');
        walk(element.children, builder);
        builder.addInline('\n```');
        builder.closeBlock({ trailingLineBreaks: 2 });
      },
    },
    selectors: [
      { selector: 'pre', format: 'fenced' },
      { selector: 'a', options: { ignoreHref: true } },
      { selector: 'tr', format: 'block' },
      { selector: 'td', format: 'inlineSurround', options: { prefix: ' ', suffix: ' ' } },
      ...['img', 'title'].map((selector) => ({ selector, format: 'skip' })),
      ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, options: { uppercase: false } })),
    ],
  });
  return text.replaceAll('\u00a0', ' ');
}
