import { ANY_TEXT } from '../../bundle/scenario.ts';
import { isRecord } from '../../core/json.ts';
import { SYNTAX } from '../../ecosystem/node/test-file.ts';
import { formatLiteral } from '../../ecosystem/scenario-text.ts';
import { argumentList, type TestPlan } from './framework.ts';
import { withMatcher } from './outcome.ts';
import { type Answer, type Break, type Endpoint, regexOf } from './stubs.ts';

const METHODS = ['get', 'post', 'put', 'patch', 'delete', 'head', 'options'];
const HOUR_MS = 3_600_000;
/** As Node words them. */
const ERRORS: Record<Exclude<Break, 'stall'>, [code: string, message: string]> = {
  reset: ['ECONNRESET', 'read ECONNRESET'],
  closed: ['ECONNRESET', 'socket hang up'],
  refused: ['ECONNREFUSED', 'connect ECONNREFUSED 127.0.0.1:443'],
  connect_timeout: ['ETIMEDOUT', 'connect ETIMEDOUT 127.0.0.1:443'],
  dns_not_found: ['ENOTFOUND', 'getaddrinfo ENOTFOUND HOST'],
  dns_try_again: ['EAI_AGAIN', 'getaddrinfo EAI_AGAIN HOST'],
};

export function literal(value: unknown): string {
  return formatLiteral(withMatcher(value, 'expect.anything()'), SYNTAX, 0);
}

/** A string, or a regular expression where the pattern has a part that varies. */
export function stringOrRegex(pattern: string): string {
  return pattern.includes(ANY_TEXT) ? String(new RegExp(`^${regexOf(pattern)}$`, 's')) : literal(pattern);
}

/** The statements that script the server. Each scope tells `listener` of its requests. */
export function stageWithNock({ endpoints, usesFetch }: TestPlan, listener: string | undefined): string[] {
  const origins = [...new Set(endpoints.map(({ url }) => url.origin))];
  return origins.flatMap((origin, at) => {
    const scope = `mockServer${origins.length > 1 ? at + 1 : ''}`;
    const own = endpoints.filter(({ url }) => url.origin === origin);
    return [
      `const ${scope} = nock(${literal(origin)})${listener ? `.on("request", ${listener})` : ''};`,
      ...own.flatMap((endpoint) => interceptors(endpoint, usesFetch)).map((chain) => `${scope}${chain};`),
    ];
  });
}

function interceptors(endpoint: Endpoint, usesFetch: boolean): string[] {
  const { rule, answers, url } = endpoint;
  const inOrder = answers.map(
    ({ answer, times }) => `${request(endpoint)}${times > 1 ? `.times(${times})` : ''}${reply(answer, url, usesFetch)}`,
  );
  if (!rule) return inOrder;
  const { when, answer } = rule;
  const matching =
    'body' in when
      ? request(endpoint, stringOrRegex(when.body))
      : `${request(endpoint)}.matchHeader(${literal(when.header)}, ${when.pattern === null ? '(value) => !value' : stringOrRegex(when.pattern)})`;
  return [`${matching}.times(Infinity)${reply(answer, url, usesFetch)}`, ...inOrder];
}

function request({ method, url, anyQuery }: Endpoint, body?: string): string {
  const verb = METHODS.find((name) => name === method.toLowerCase());
  const args = [literal(url.pathname + url.search), !verb && literal(method), body].filter(Boolean);
  return `.${verb ?? 'intercept'}(${args.join(', ')})${anyQuery ? '.query(true)' : ''}`;
}

function reply(answer: Answer, url: URL, usesFetch: boolean): string {
  if ('broken' in answer) {
    if (answer.broken === 'stall') return `.delay(${HOUR_MS}).reply(200)`;
    const [code, message] = ERRORS[answer.broken];
    const error = `Object.assign(new Error(${literal(message.replace('HOST', url.hostname))}), { code: ${literal(code)} })`;
    // nock hands the error to `fetch`'s caller as it is.
    return `.replyWithError(${usesFetch ? `new TypeError("fetch failed", { cause: ${error} })` : error})`;
  }
  const { status, json, text = '', base64, headers = {} } = answer.response;
  const isObject = isRecord(json) || Array.isArray(json);
  const isBareJson = json !== undefined && !isObject;
  const allHeaders = isBareJson ? { 'content-type': 'application/json', ...headers } : headers;
  const content = isBareJson ? JSON.stringify(json) : (json ?? text);
  const args = [String(status), base64 === undefined ? literal(content) : `Buffer.from(${literal(base64)}, "base64")`];
  if (Object.keys(allHeaders).length > 0) args.push(literal(allHeaders));
  return `${answer.delayMs > 0 ? `.delay(${answer.delayMs})` : ''}.reply${argumentList(args, SYNTAX.indent)}`;
}
