import { stripVTControlCharacters } from 'node:util';

/** A line of an HTTP conversation, as it was on the wire. */
export interface WireLine {
  text: string;
  /** In the file, from 1. */
  number: number;
  /** The tool printed it as a header, and prints no body. */
  isLogged?: boolean;
}

// Without -s, curl's meter shares a line with whatever it prints next.
const METER =
  /^(?: {0,3}[\d.]+[kMG]? +[\d.]+[kMG]?(?: +[\d.]+[kMG]?){6}(?: +[-\d]{1,3}:[-\d]{2}:[-\d]{2}){3} +[\d.]+[kMG]?\r?)+/;
const CHATTER = /^(?:\* |[{}] \[\d+ bytes data\]| {0,4}% Total | {20,40}Dload )/;
const TRACE_TIME = /^\d\d:\d\d:\d\d\.\d{6} (?=[*<>{}])/;
const MAIL_QUOTE = /^(?:> ?){1,9}(?=< HTTP\/|HTTP\/)/;
/** What Python's http.client prints with `debuglevel` set. */
const DEBUG = /^(?:send: b|reply: )(['"])(.*)\1$|^header: (.*)$/;

/** A text without what curl, http.client and mail programs put around HTTP messages. */
export function wireLines(text: string): WireLine[] {
  const lines = text.split('\n');
  const quote = lines.map((line) => MAIL_QUOTE.exec(line)?.[0]).find(Boolean) ?? '';
  return lines.flatMap((whole, at): WireLine[] => {
    const number = at + 1;
    const coloured = whole.startsWith(quote.trimEnd()) ? whole.slice(quote.length) : whole;
    const line = (coloured.includes('\x1b') ? stripVTControlCharacters(coloured) : coloured).trimEnd();
    const [, , sent, header] = DEBUG.exec(line) ?? [];
    if (header) return [{ text: header, number, isLogged: true }];
    if (sent)
      return sent
        .replace(/\\r\\n$/, '')
        .split('\\r\\n')
        .map((each) => ({ text: each, number, isLogged: true }));
    const rest = line.replace(METER, '').replace(TRACE_TIME, '');
    if (CHATTER.test(rest.replace(/^ {1,8}(?=\*)/, '')) || (rest === '' && line !== '')) return [];
    return [{ text: rest.replace(/\* (?:Connection #|Closing connection).*/, ''), number }];
  });
}
