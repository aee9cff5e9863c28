/** A file as the rest of the pipeline can read it, or an attachment that has yet to be looked at. */
export interface Part {
  name: string;
  content: string | Buffer;
}

/** A way in which a ticket arrives. Only what it says is kept, so that nothing can hide from the scrubber in it. */
export interface Format {
  /** From the start of its text, whatever its name. */
  mayBe(head: string): boolean;
  /** `name` has no extension. Undefined where the file turns out to be something else. */
  read(text: string, name: string, bytes: () => Promise<Buffer>): Promise<Part[] | undefined>;
}

export interface Ticket {
  subject?: string | null;
  /** When it was opened. */
  date?: string | number | null;
  messages: (string | null | undefined)[];
}

export function ticketText({ subject, date, messages }: Ticket): string {
  const time = new Date(typeof date === 'number' ? date * 1000 : (date ?? Number.NaN));
  const head = [
    subject && `Subject: ${subject.replace(/\s+/g, ' ')}`,
    !Number.isNaN(time.getTime()) && `Date: ${time.toISOString()}`,
  ];
  // An export repeats the description as the first comment.
  const bodies = new Set(messages.map((message) => message?.replace(/^\s*\n/, '').trimEnd()));
  return `${[head.filter(Boolean).join('\n'), ...bodies].filter(Boolean).join('\n\n')}\n`;
}
