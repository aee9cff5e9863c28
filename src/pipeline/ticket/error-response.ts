import type { Trace } from '../../signature/trace.ts';
import type { Exchange } from './har.ts';
import type { Place } from './place.ts';

const STATUS = /^([45]\d\d)\b|\b(?:status(?: code)?|HTTP(?: Error)?|[Ee]rror|code)[ :='"]{1,3}([45]\d\d)\b/;
const METHOD = /\b(GET|POST|PUT|PATCH|DELETE|HEAD)\b/;

/** The response that an error's own message states, with its status and address, where no recording holds it. */
export function responseInError(failure: Trace & Place, recorded: Exchange[]): Exchange[] {
  const [, first, later] = STATUS.exec(failure.message) ?? [];
  const status = failure.status ?? Number(first ?? later);
  // A body that the message quotes, or its advice, links to other pages.
  const own = failure.message.replace(
    /[{\n].*|\b(see|visit|refer to|more info\w*|docs?|documentation)\b(?![./-]).*/is,
    '',
  );
  const address = /https?:\/\/[^\s'"<>]+/.exec(own)?.[0].replace(/[.,:;)\]]{1,9}$/, '');
  if (!(status >= 400) || !address || !URL.canParse(address) || recorded.some((each) => each.status === status))
    return [];
  const url = new URL(address);
  // A redirect that led there shows the method too. Otherwise the route takes any.
  const redirect = recorded.find(
    ({ status, headers }) => status >= 307 && headers.some(([name, value]) => name === 'location' && value === address),
  );
  const method = METHOD.exec(failure.message)?.[1] ?? redirect?.method ?? '*';
  const reason = /^\d+ (?:Client|Server) Error: (.{1,80}?) for url/.exec(failure.message)?.[1];
  return [{ method, url, status, reason, headers: [], body: undefined, file: failure.file, line: failure.line }];
}
