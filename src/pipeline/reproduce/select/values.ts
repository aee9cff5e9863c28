// Where a ticket's values can be in a case and in its recording. What a person has stated is theirs, and is left alone.
import { isUtf8 } from 'node:buffer';
import type { Case, Rule } from '../../../bundle/case.ts';
import { isMap } from '../../../bundle/disguise/maps.ts';
import type { Services } from '../../../bundle/services.ts';
import { sha256 } from '../../../bundle/tree.ts';
import type { Exchange } from '../../ticket/har.ts';
import { OF_SIGNING } from '../webhooks/signing.ts';

export type Change = (text: string) => string;

/** They say how to read the answer, or when to ask again. */
const OF_PROTOCOL =
  /^(content-(length|encoding|range)|transfer-encoding|connection|cache-control|vary|allow|accept-ranges|date|expires|retry-after(-ms)?)$/;
const OF_RATE_LIMIT = /^([a-z]+-)?rate-?limit-(\w+-)*(limit|remaining|reset|used)(-(requests|tokens|after))?$/;
const ADDRESS = /https?:\/\/[^\s'"`]+/g;
/** The word for bytes that are not text. */
export const BYTES = /^bytes[\da-f]{12}$/;
const LITERAL = /(["'`])(?:(?!\1)[^\\\n]|\\.)*\1/g;

export function mapExchange(exchange: Exchange, change: Change): Exchange {
  const { url, reason, headers, body } = exchange;
  return {
    ...exchange,
    url: new URL(`${url.protocol}//${mapHost(url.host, change)}${change(url.pathname + url.search)}`),
    reason: reason && change(reason),
    headers: headers.map(([name, value]) => [name, mapHeader(name, value, change)]),
    body: body && mapBody(body, change),
  };
}

/** A port or a loopback address is no value. */
export function mapHost(host: string, change: Change): string {
  return host.replace(/^[^:[]*[a-z][^:]*/, change);
}

/** Of our code that stands in for the customer's, only an address is from the ticket. */
export function mapSupplied(code: string, change: Change): string {
  return code.replace(ADDRESS, (address) => mapAddress(address, change));
}

function mapAddress(address: string, change: Change): string {
  const [, scheme = '', host = '', rest = ''] = /^(?:([a-z]+:\/\/)([^/?]*))?(.*)/s.exec(address) ?? [];
  return scheme + mapHost(host, change) + change(rest);
}

function mapHeader(name: string, value: string, change: Change): string {
  if (OF_PROTOCOL.test(name) || (OF_RATE_LIMIT.test(name) && !/[a-z]{3}/i.test(value))) return value;
  return name === 'content-type' ? value.replace(/;(?! ?charset=[\w-]+$).*/i, change) : change(value);
}

function mapBody(body: Buffer, change: Change): Buffer {
  if (isUtf8(body) && !body.includes(0)) return Buffer.from(change(body.toString()));
  const word = `bytes${sha256(body).slice(0, 12)}`;
  return change(word) === word ? body : Buffer.alloc(body.length);
}

export function mapCase(given: Case, change: Change): Case {
  const isOurs = (key: string): boolean => given.source?.[key] !== 'stated';
  const inCode = (code: string): string =>
    code.replace(LITERAL, (literal) => (/^.sample-[a-z-]+.$/.test(literal) ? literal : change(literal)));
  const entry = <K extends keyof Case>(key: K, map: (value: NonNullable<Case[K]>) => Case[K]): Partial<Case> => {
    const value = given[key];
    return value !== undefined && isOurs(key) ? { [key]: map(value) } : {};
  };
  const env = Object.entries(given.env ?? {}).map(([name, value]) => [
    name,
    value && isOurs(`env.${name}`) ? change(value) : value,
  ]);
  return {
    ...given,
    ...entry('prelude', inCode),
    ...entry('setup', inCode),
    ...entry('call', (call) => call.replace(new RegExp(String.raw`${LITERAL.source}|\b\d[\d.]+`, 'g'), change)),
    ...entry('argv', (argv) => argv.map(change)),
    ...entry('stdin', change),
    ...entry('files', (files) => mapData(files, change)),
    ...(given.services?.postgres?.samples && { services: mapRows(given.services, change) }),
    ...(given.env && { env: Object.fromEntries(env) }),
    ...(given.deliveries && { deliveries: given.deliveries.map((each) => mapDelivery(each, change)) }),
    server: given.server?.map((rule) => mapRule(rule, change)),
    healthy: given.healthy?.map((rule) => mapRule(rule, change)),
  };
}

/** The rows that the ticket's SQL inserts are its data. Its tables are like its code. */
function mapRows({ postgres, ...others }: Services, change: Change): Services {
  const inRows = (text: string): string =>
    text.replace(/'(?:[^']|'')*'|\b\d[\d.]+\b/g, (value) => (value.startsWith("'sample-") ? value : change(value)));
  const samples = postgres?.samples?.map((text) => (/^INSERT\b/i.test(text) ? inRows(text) : text));
  return { ...others, postgres: { ...postgres, samples } };
}

/** Any other than a recorded one is made of the code's own words. */
function mapDelivery<T extends NonNullable<Case['deliveries']>[number]>(delivery: T, change: Change): T {
  const { path, headers = {}, text, source } = delivery;
  if (source !== 'observed') return delivery;
  const mapped = Object.entries(headers).map(([name, value]) => [
    name,
    OF_SIGNING.test(name) ? value : mapHeader(name, value, change),
  ]);
  return { ...delivery, path: change(path), headers: Object.fromEntries(mapped), ...(text && { text: change(text) }) };
}

export function mapRule(rule: Rule, change: Change): Rule {
  if (rule.source === 'stated') return rule;
  const { request, when, reason, headers, json, text, set } = rule;
  const entries = Object.entries({ when, reason, json, text, set }).filter(([, value]) => value !== undefined);
  const inHeader = ([name, value]: [string, string | string[]]): unknown[] => [
    name,
    mapData(value, (each) => mapHeader(name, each, change)),
  ];
  return {
    ...rule,
    request: request.replace(/(?<= )\S+/, (address) => mapAddress(address, change)),
    ...(headers && { headers: Object.fromEntries(Object.entries(headers).map(inHeader)) }),
    ...mapData(Object.fromEntries(entries), change),
  };
}

function mapData<T>(value: T, change: Change): T {
  const mapped = (_: string, each: unknown): unknown => {
    if (isMap(each)) return Object.fromEntries(Object.entries(each).map(([key, record]) => [change(key), record]));
    if (typeof each === 'number') return Number(change(String(each)));
    return typeof each === 'string' && !/^sample\b/.test(each) ? change(each) : each;
  };
  return JSON.parse(JSON.stringify(value), mapped);
}

/** The texts that `map` would change. */
export function textsIn<T>(map: (value: T, change: Change) => unknown, values: T[]): string[] {
  const texts: string[] = [];
  const note: Change = (text) => {
    texts.push(text);
    return text;
  };
  for (const value of values) map(value, note);
  return texts;
}
