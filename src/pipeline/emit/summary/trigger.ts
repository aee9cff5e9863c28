import { STATUS_CODES } from 'node:http';
import { z } from 'zod';
import type { Rule } from '../../../bundle/case.ts';
import { FAULTS, isTransient } from '../../../bundle/faults/catalogue.ts';
import { bodyOf, contentTypeOf, type Fault, isSound } from '../../../bundle/faults/fault.ts';
import { numberedFault } from '../../../bundle/faults/numbered.ts';
import type { MockResponse, Step } from '../../../bundle/fixture.ts';
import { serviceOf } from '../../../bundle/services.ts';
import type { SeenRequest } from '../../../bundle/verdict.ts';
import { stringsIn, tryParseJson } from '../../../core/json.ts';
import { codeSpan, excerpt, gist, inertProse } from '../../../core/text.ts';
import { faultIn, faultName } from '../../reproduce/compile/replies.ts';
import { refuses, SHORTEST_REASON } from '../../reproduce/judge/tie.ts';
import { symptomsOf } from '../../ticket/gate/symptoms.ts';
import type { Findings } from './findings.ts';

const LONGEST_QUOTE = 200;

/** What the server does that brings the failure on. */
export interface Trigger {
  /**
   * It turns the request down; reports trouble of its own; gives no whole answer; gives a broken one; gives one with
   * other data than the code needs; or does nothing wrong.
   */
  kind: 'rejection' | 'error' | 'connection' | 'broken' | 'data' | 'valid';
  /** Completes "the server ...". */
  says: string;
  request: SeenRequest;
  rule?: Rule;
  /** Nothing that the customer sent shows it. */
  isGuess: boolean;
  /** A real service does it by itself, so the network has no part in it. */
  isOfService: boolean;
  /** The server says why. */
  hasReason: boolean;
  /** It reports trouble of its own, and nothing shows that it takes such a request at other times. */
  mayBeRejection: boolean;
  /** It was seen to give a web page, as a success. */
  isPage: boolean;
}

export function triggerOf(findings: Findings): Trigger | undefined {
  const request = findings.requests.findLast(({ fault }) => fault);
  if (!request) return undefined;
  const rule = findings.case.server?.findLast((each) => faultName(each) === request.fault);
  const fault = (rule && faultIn(rule)) ?? faultNamed(request.fault);
  const kind = kindOf(request, rule, fault);
  const reason = reasonOf(findings, request, rule);
  const isOfService = stepsOf(findings, request).some((step) => step.admin || step.restart);
  // The customer's error has the very words of a real service or of an event, or gRPC's status.
  const isTold =
    (fault?.family === 'answer' && (request.error !== undefined || fault.name.startsWith('grpc_'))) ||
    (isOfService && /terminating connection due to/.test(findings.failure.message)) ||
    (request.fault === 'error_event' && reason !== '');
  const isStatusOurs = request.source === 'inferred' && !isTold && !isReported(findings, request.status);
  // The error may show that a request was turned down, and not with which status.
  const isOnlyReason = kind === 'rejection' && reason !== '' && isStatusOurs;
  const action = isOnlyReason
    ? `turns down ${nameRequest(findings, request)}`
    : actionOf(findings, request, rule, fault);
  const tries = findings.requests.filter((each) => each.fault === request.fault && each.url === request.url);
  const again = tries.length > 1 ? ', and does so again on a retry' : '';
  return {
    kind,
    says: action + reason + again,
    request,
    rule,
    isGuess: isStatusOurs && !isOnlyReason,
    hasReason: reason !== '',
    isOfService,
    isPage: request.source === 'observed' && request.status === 200 && isHtml(responseTo(findings, request)),
    mayBeRejection: isUnexplained(request) && !findings.requests.some(({ status }) => status === 200),
  };
}

/** A gateway's statuses say that the request never reached the server. */
function isUnexplained({ status, source }: SeenRequest): boolean {
  return source === 'observed' && status !== null && status >= 500 && ![502, 503, 504].includes(status) && status < 520;
}

/** Whether a status that is the trigger by itself is in the customer's error, or in a response that they quote. */
function isReported({ failure, evidence }: Findings, status: number | null): boolean {
  if (status === null || !isTelling(status)) return false;
  const quoted = evidence?.carried?.quoted_statuses ?? evidence?.unaddressed.map((each) => each.status) ?? [];
  const isNamed = /\bresponse\W{1,3}(\d{3})\b/i.exec(failure.message)?.[1] === String(status);
  const isRateLimit = status === 429 && /rate.?limit/i.test(failure.message);
  return isNamed || isRateLimit || [symptomsOf(failure).status, ...quoted].includes(status);
}

/** Unlike a 200, which any answer may have. */
export function isTelling(status: number): boolean {
  return status >= 400 || status === 204;
}

/** A status names several faults of the catalogue, and so none. */
export function faultNamed(name: string | null | undefined): Fault | undefined {
  return name?.startsWith('http_')
    ? undefined
    : (numberedFault(name ?? undefined) ?? FAULTS.find((each) => each.name === name));
}

/** Such as `GET /v2/rates`. A host, a query and the calls of our own reconstruction may all be made up. */
export function nameRequest({ evidence, madeUp }: Findings, { method, url, source }: SeenRequest): string {
  const isOurs = source === 'inferred' && evidence?.sources.every(({ supplied }) => supplied);
  if (isOurs || !URL.canParse(url)) return 'the request';
  if (method === 'SEND') return 'a message';
  if (serviceOf(url)) {
    const name = madeUp.hide(decodeURIComponent(new URL(url).pathname.slice(1)));
    return method === 'OPEN'
      ? 'a new connection'
      : `the ${codeSpan(method)}${name && ` on ${codeSpan(excerpt(name, 100))}`}`;
  }
  if (method === 'OPEN')
    return `the request for a WebSocket at ${codeSpan(excerpt(madeUp.hideInPath(new URL(url).pathname), 100))}`;
  return codeSpan(`${method} ${excerpt(madeUp.hideInPath(new URL(url).pathname), 100)}`);
}

/** A message, for the middle of a sentence. */
export function quoted(message: string): string {
  return `"${inertProse(gist(message, LONGEST_QUOTE).replace(/(?<!\.)\.$/, ''))}"`;
}

function kindOf({ status, fault: name }: SeenRequest, rule?: Rule, fault?: Fault): Trigger['kind'] {
  if (status === null && fault?.family === 'answer')
    return isSound(fault) ? 'valid' : fault.lasting ? 'rejection' : 'error';
  if (status === null || (fault && fault.family !== 'answer')) return 'connection';
  if (status === 204 || (fault && isSound(fault))) return 'valid';
  if (name === 'error_event' || status >= 500 || isTransient(`http_${status}`)) return 'error';
  if (fault) return 'broken';
  if (status >= 400 || (rule?.when && refuses(rule))) return 'rejection';
  return name === 'html_page' ? 'broken' : 'data';
}

function actionOf(findings: Findings, request: SeenRequest, rule?: Rule, fault?: Fault): string {
  const { method, status } = request;
  if (method === 'CONNECT') return fault?.says ?? 'cannot be reached';
  const named = nameRequest(findings, request);
  const where = rule?.when?.reused && rule.source === 'observed' ? ' on a connection that has lain idle,' : '';
  if (fault && status !== 204) return `gets ${named}${where} and ${fault.says}`;
  if (status === null) return `gives no answer to ${named}`;
  const fields = fieldsOf(findings, rule);
  if (fields.length > 0) return `answers ${named} with ${fields.join(' and ')}`;
  return `answers ${named} with ${nameStatus(status)}${bodyNote(findings, request)}`;
}

export function nameStatus(status: number): string {
  return STATUS_CODES[status] ? `status ${status} (${STATUS_CODES[status]})` : `status ${status}`;
}

/** The server's own words, as far as the customer's error repeats them. */
function reasonOf(findings: Findings, request: SeenRequest, rule?: Rule): string {
  const { failure, madeUp } = findings;
  const { status } = request;
  const body = (rule?.json ?? rule?.text) === undefined ? recordedRefusal(findings, request) : rule;
  const parsed = body?.json ?? tryParseJson(body?.text, z.json());
  const texts = (parsed ? stringsIn(parsed) : (body?.text?.split(/<[^<>]*>/) ?? [])).map((text) => text.trim());
  const repeated = texts.filter((text) => text.length >= SHORTEST_REASON && failure.message.includes(text));
  const [reason] = repeated.filter((text) => !text.includes('://')).sort((a, b) => b.length - a.length);
  if (!reason || reason.includes(STATUS_CODES[status ?? 0] ?? '\0')) return '';
  return `, saying ${quoted(madeUp.hideSecrets(reason))}`;
}

/** Any other answer holds data, which an error may quote without the server having said it. */
function recordedRefusal(findings: Findings, request: SeenRequest): MockResponse | undefined {
  const isRefusal = (request.status ?? 0) >= 400 || findings.case.server?.some((rule) => rule.when && refuses(rule));
  return isRefusal && request.source === 'observed' ? responseTo(findings, request) : undefined;
}

function stepsOf({ fixture }: Findings, { fault }: SeenRequest): Step[] {
  return fixture?.routes.flatMap(({ script }) => script).findLast((reply) => reply.fault === fault)?.steps ?? [];
}

function responseTo(findings: Findings, request: SeenRequest): MockResponse | undefined {
  return stepsOf(findings, request).find(({ respond }) => respond)?.respond;
}

function fieldsOf({ madeUp }: Findings, { set = {}, unset = [], source }: Partial<Rule> = {}): string[] {
  // Which item of a list it was in our run says nothing.
  const nameOf = (path: string): string =>
    path ? codeSpan(madeUp.hide(path.replace(/\.\d+(?=\.|$)/g, '[]'))) : 'its body';
  const describe = (value: unknown): string => {
    const text = JSON.stringify(value);
    const isPlain = /^(null|true|false|0|""|\[\]|\{\})$/.test(text);
    return isPlain || source === 'stated' ? codeSpan(excerpt(text, 40)) : 'an unexpected value';
  };
  return [
    ...Object.entries(set).map(([path, value]) => `${describe(value)} for ${nameOf(path)}`),
    ...unset.map((path) => `no ${nameOf(path)}`),
  ];
}

/** The body matters where the code could not parse it, or where the status alone is a success. */
function bodyNote(findings: Findings, request: SeenRequest): string {
  const { failure } = findings;
  const { status } = request;
  const response = responseTo(findings, request);
  const isSuccess = (status ?? 0) < 300;
  if (!response || !(isSuccess || symptomsOf(failure).isUnparsed)) return '';
  if (bodyOf(response).length === 0) return ' and no body';
  if (isHtml(response)) return ' and an HTML page';
  // The server may be saying that of the request.
  const isJson = tryParseJson(bodyOf(response).toString(), z.json()) !== undefined;
  return symptomsOf(failure).isUnparsed && !isJson ? ' and a body that is not valid JSON' : '';
}

function isHtml(response: MockResponse | undefined): boolean {
  return response !== undefined && /html/.test(contentTypeOf(response) ?? '');
}
