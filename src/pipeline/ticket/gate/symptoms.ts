import type { Trace } from '../../../signature/trace.ts';

const CONNECTION =
  /\bE(CONN[A-Z]+|TIMEDOUT|PIPE|NOTFOUND|AI_AGAIN|HOSTUNREACH|NETUNREACH)\b|connect(ion)?[ _]?(error|exception|reset|refused|aborted|closed|failed|timeout)|connection to|socket hang up|other side closed|broken pipe|RemoteDisconnected|fetch failed|(read|open|socket|headers|body|request|api)[ _]?time(d )?out|i\/o timeout|deadline exceeded|UnknownHost|no such host|cURL error|certificate|handshake/i;
const TIMEOUT = /time(d[ _]?)?out|deadline exceeded/i;
const STATUS =
  /^([45]\d\d)\b|\b(?:status(?:[ _]?code)?|HTTP(?: Error)?|error|code|responded with|resulted in a)[ :='"`]{1,3}([45]\d\d)\b/i;
const THROTTLED = /rate.?limit|too many requests|throttl|retries|retried/i;
const UNPARSED = /JSON|Unexpected token '?</;

/** What kind of trouble an error speaks of. */
export interface Symptoms {
  /** No whole response came. */
  isConnection: boolean;
  isTimeout: boolean;
  /** Another try might have cured it. */
  isPassing: boolean;
  /** Of the response that it complains of. */
  status?: number;
  isUnparsed: boolean;
}

export function symptomsOf(trace: Trace | undefined): Symptoms {
  const own = trace ? [{ exception_type: trace.type, message: trace.message }, ...trace.causes] : [];
  const text = [
    trace?.code,
    ...own.flatMap(({ exception_type, message }) => [exception_type, message.slice(0, 2000)]),
  ].join('\n');
  const [, first, later] = own.map(({ message }) => STATUS.exec(message.slice(0, 2000))).find(Boolean) ?? [];
  const status = trace?.status ?? (Number(first ?? later) || undefined);
  const isConnection = status === undefined && CONNECTION.test(text);
  return {
    isConnection,
    isTimeout: TIMEOUT.test(text) || status === 408 || status === 504,
    isPassing: isConnection || THROTTLED.test(text) || status === 429 || (status ?? 0) >= 500,
    status,
    isUnparsed: UNPARSED.test(text),
  };
}
