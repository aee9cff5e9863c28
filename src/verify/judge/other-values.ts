import type { MockResponse, Reply, Route, Server } from '../../bundle/fixture.ts';
import { namesOf, type Services } from '../../bundle/services.ts';
import { isRecord, recordOf } from '../../core/json.ts';
import { mapFields, mapResponse, withJson } from './servers.ts';
import { bodyAsJson, EVENT_DATA, responseOf } from './values.ts';

// Code branches on these, and an honest patch may start to.
export const STEERING_KEY =
  /status|state|type|kind|object|code|result$|version|count|page|size|limit|offset|next|cursor|expire|retry|currency|role|reason|index|more|^ok$|^success$/i;
const LONGEST_LIST_EXTENDED = 200;

export interface Change {
  /** What the program was seen to print. Other texts may be addresses or tokens that a route asks for. */
  shown: string;
  /** Its lists also get more records and pages, and its texts a letter that is not ASCII. */
  isBold: boolean;
  /** False for a route that stays as it is. */
  isVaried?(route: Route): boolean;
}

/** The server with other values in its answers, the faulty ones too where they are plain JSON. */
export function withOtherValues(server: Server, change: Change): Server {
  const other = (reply: Reply): Reply =>
    reply.usable ? reply : mapResponse(reply, (each) => (each.status < 300 ? otherResponse(each, change) : each));
  const routes = server.routes.map((route) => {
    if (change.isVaried?.(route) === false) return route;
    const varied = { ...route, script: route.script.map(other) };
    return change.isBold ? withSecondPage(varied) : varied;
  });
  return { ...server, routes };
}

/** After each sample that gives a service a value, the same with another. */
export function withOtherSamples(services: Services | undefined): Services | undefined {
  const other = (text: string): string => text.replace(/\bsample-/g, 'sample-other-').replace(/\b42\b/g, '49');
  const varied = namesOf(services).map((name) => {
    const samples = services?.[name]?.samples?.flatMap((text) =>
      /^(CREATE|ALTER)/i.test(text) ? text : [text, other(text)],
    );
    return [name, { ...services?.[name], samples }];
  });
  return varied.some(([, service]) => Object(service).samples) ? Object.fromEntries(varied) : undefined;
}

/** A client that follows the Link header of RFC 8288 must go on doing so. */
function withSecondPage(route: Route): Route {
  const { match, script, repeat } = route;
  const [reply] = script as [Reply];
  const { json, headers } = responseOf(reply) ?? {};
  if (script.length > 1 || reply.fault || repeat === false || match.method !== 'GET' || !match.host) return route;
  if (!Array.isArray(json) || headers?.link || match.query) return route;
  const link = `<https://${match.host}${match.path ?? '/'}?page=2>; rel="next"`;
  return { ...route, script: [mapResponse(reply, (each) => ({ ...each, headers: { ...headers, link } })), reply] };
}

function otherResponse(response: MockResponse, change: Change): MockResponse {
  const { text, headers = {} } = response;
  if (Object.keys(headers).some((name) => /^(content-(length|md5)|x-amz-checksum)/i.test(name))) return response;
  const body = bodyAsJson(response);
  if (body !== undefined) return withJson(response, otherValue(body, '', change));
  if (!text) return response;
  if (text.search(EVENT_DATA) < 0)
    return change.isBold && !text.includes('<') ? { ...response, text: text + text } : response;
  const otherEvent = (data: string): string =>
    JSON.stringify(otherValue(bodyAsJson({ text: data }), '', change)) ?? data;
  return { ...response, text: text.replace(EVENT_DATA, otherEvent) };
}

function otherValue(value: unknown, key: string, change: Change): unknown {
  if (isRecord(value)) return mapFields(value, (field, name) => otherValue(field, name, change));
  if (Array.isArray(value)) {
    const items = value.map((item) => otherValue(item, key, change));
    // Items that state their own place are parts of one thing.
    const isOfRecords = value.length > 0 && value.length <= LONGEST_LIST_EXTENDED && !('index' in recordOf(value[0]));
    if (!change.isBold || !isOfRecords) return items;
    // Whichever way a filter goes, it lets one of them through.
    return [...items, copyOf(value[0], key, 'low'), copyOf(value.at(-1), key, 'high')];
  }
  if (STEERING_KEY.test(key)) return value;
  // 0 and 1 often stand for no and yes.
  if (typeof value === 'number') return [0, 1].includes(value) ? value : Number((value + 7).toPrecision(15));
  if (!isFreeText(value) || !change.shown.includes(value)) return value;
  // The same length and kinds of character, so that whatever checks the format still accepts it.
  const other = value.replace(/[a-yA-Y1-8](?=[^a-yA-Y1-8]{0,200}$)/, (char) =>
    String.fromCharCode(char.charCodeAt(0) + 1),
  );
  return change.isBold ? accented(other, key) : other;
}

function copyOf(value: unknown, key: string, end: 'low' | 'high'): unknown {
  if (isRecord(value)) return mapFields(value, (field, name) => copyOf(field, name, end));
  if (Array.isArray(value)) return value.map((item) => copyOf(item, key, end));
  if (STEERING_KEY.test(key)) return value;
  if (typeof value === 'number') return end === 'high' ? value + 5003 : /id$/i.test(key) ? value + 3001 : 2;
  if (typeof value === 'boolean') return end === 'low' ? !value : value;
  // A number that comes as a text stays one.
  if (typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value))
    return value.replace(/\d/, end === 'high' ? '5$&' : '2$&');
  return isFreeText(value) ? accented(value + end, key) : value;
}

/** An output, less what the records that a list was given have in the place of this text. */
export function withoutCopies(output: string, text: string): string {
  return output.replaceAll(`${text}low`, '').replaceAll(`${text}high`, '');
}

function isFreeText(value: unknown): value is string {
  return typeof value === 'string' && value.length >= 2 && !/^(https?:|\d{4}-\d\d|[[{])/.test(value);
}

function accented(text: string, key: string): string {
  return /id$|token|key|secret/i.test(key) || /^[\d.-]+$/.test(text) ? text : `${text}\u00e9`;
}
