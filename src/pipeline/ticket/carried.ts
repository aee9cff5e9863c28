// To and from the part of a ticket that its bundle carries.
import { isUtf8 } from 'node:buffer';
import type { Ticket } from '../../bundle/ticket.ts';
import type { Authoring } from '../../ecosystem/authoring.ts';
import type { Sufficient } from './gate/gate.ts';
import type { Exchange } from './har.ts';

export function evidenceIn(ticket: Ticket, authoring: Authoring): Sufficient {
  const { failure, runtime, versions, hosts, progress } = ticket;
  const log: string[] = [];
  for (const [line, text] of Object.entries(ticket.log)) log[Number(line) - 1] = text;
  return {
    carried: ticket,
    authoring,
    failure: { ...failure, hasShortTypes: failure.short_types },
    wrongOutput: ticket.wrong_output,
    progress,
    entry: ticket.entry,
    sources: ticket.sources.map((source) => ({
      ...source,
      program: authoring.readProgram(source.text, source.extension),
    })),
    data: Object.entries(ticket.data).map(([file, text]) => ({ file, text })),
    output: [{ file: failure.file, text: log.join('\n') }],
    runtime,
    versionOf: (name) => (Object.hasOwn(versions, name) ? versions[name] : undefined),
    hosts,
    exchanges: ticket.exchanges.map(({ url, text, base64, ...exchange }) => ({
      ...exchange,
      url: new URL(url),
      body: text === undefined ? (base64 === undefined ? undefined : Buffer.from(base64, 'base64')) : Buffer.from(text),
    })),
    // Of all that the message says, only this bears on a case that is already found.
    prose: ticket.frequency ?? '',
    title: '',
    files: [],
    unaddressed: [],
    commands: [],
  };
}

export function storedExchange(exchange: Exchange, id: string): Ticket['exchanges'][number] {
  const { file, line, method, url, status, reason, fault, headers, body } = exchange;
  const content = body && (isUtf8(body) ? { text: body.toString() } : { base64: body.toString('base64') });
  const address = url.origin + url.pathname + url.search;
  return { id, file, line, method, url: address, status, reason, fault, headers, ...content };
}
