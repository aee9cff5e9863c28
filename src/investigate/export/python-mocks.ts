// The usual mocking library of each of Python's HTTP clients.
import type { MockResponse } from '../../bundle/fixture.ts';
import { ANY_TEXT } from '../../bundle/scenario.ts';
import { escapeRegex } from '../../core/text.ts';
import { SYNTAX } from '../../ecosystem/python/test-file.ts';
import { formatLiteral } from '../../ecosystem/scenario-text.ts';
import { argumentList, indented } from './framework.ts';
import { withMatcher } from './outcome.ts';
import { type Answer, BREAKS, type Break, type Condition, type Endpoint, regexOf } from './stubs.ts';

export interface PythonMock {
  client: string;
  /** The client's, where it is not for all. */
  versions?: string;
  library: string;
  /** Statements that fit the library to this client. */
  adapting?: string[];
  /** A context manager that refuses any request which was not scripted. */
  opening: string;
  /** The class that the client raises for each: from its own module, unless another is named. */
  errors: Record<Break, string>;
  /** The body of `body_of(request)`, which gives text. */
  bodyOf: string;
  /** An expression for the method, path and request of each call to `mock_server`. */
  calls: string;
  /** `raising` gives the exception for a broken connection. */
  stage(endpoint: Endpoint, raising: (broken: Break) => string): string[];
}

export function literal(value: unknown): string {
  return formatLiteral(withMatcher(value, 'ANY'), SYNTAX, 0);
}

/** An expression that holds where the text fits the pattern. */
export function fitting(text: string, pattern: string): string {
  if (!pattern.includes(ANY_TEXT)) return `${text} == ${literal(pattern)}`;
  return `re.fullmatch(${literal(regexOf(pattern))}, ${text}, re.S)`;
}

const responses: PythonMock = {
  client: 'requests',
  library: 'responses',
  opening: 'responses.RequestsMock(assert_all_requests_are_fired=False)',
  errors: errorsOf('ConnectionError', {
    stall: 'ReadTimeout',
    connect_timeout: 'ConnectTimeout',
  }),
  bodyOf: 'body = request.body or ""\nreturn body.decode() if isinstance(body, bytes) else body',
  calls: '[(call.request.method, urlsplit(call.request.url).path, call.request) for call in mock_server.calls]',
  stage({ method, url, rule, answers }, raising) {
    const add = (answer: Answer, test?: string): string => {
      const reply =
        'broken' in answer
          ? [`body=${raising(answer.broken)}`]
          : replyArguments(answer.response, ['status', 'json', 'body']);
      const match = test ? [`match=[lambda request: (${test}, "")]`] : [];
      return calling('mock.add', [literal(method), literal(url.href), ...match, ...reply]);
    };
    const test = rule && holds(rule.when, 'request.headers');
    // It takes its answers in turn among all that match, so the two kinds must not overlap.
    const opposite = test && `not (${test})`;
    return [...(rule ? [add(rule.answer, test)] : []), ...inOrder(answers).map((answer) => add(answer, opposite))];
  },
};

const respx: PythonMock = {
  client: 'httpx',
  library: 'respx',
  opening: 'respx.mock(assert_all_called=False)',
  errors: errorsOf('ConnectError', {
    reset: 'ReadError',
    closed: 'RemoteProtocolError',
    stall: 'ReadTimeout',
    connect_timeout: 'ConnectTimeout',
  }),
  bodyOf: 'return request.content.decode()',
  calls: '[(call.request.method, urlsplit(str(call.request.url)).path, call.request) for call in mock_server.calls]',
  stage({ method, url, rule, answers }, raising) {
    const reply = (answer: Answer): string =>
      'broken' in answer
        ? raising(answer.broken)
        : calling('httpx.Response', replyArguments(answer.response, ['status_code', 'json', 'content']));
    const route = `mock.request(${literal(method)}, ${literal(url.href)})`;
    const all = literal(answers.flatMap(({ answer, times }) => Array(times).fill(Symbol(reply(answer)))));
    const [only] = answers.length === 1 ? answers : [];
    if (rule) {
      const refusal = `if ${holds(rule.when, 'request.headers')}:\n${indented(`return ${reply(rule.answer)}`, SYNTAX.indent)}`;
      const body = indented(`${refusal}\nreturn ${only ? reply(only.answer) : 'next(rest)'}`, SYNTAX.indent);
      return [`\n@${route}\ndef answer(request${only ? '' : `, rest=iter(${all})`}):\n${body}\n`];
    }
    if (!only) return [`${route}.side_effect = ${all}`];
    return [`${route}.${'broken' in only.answer ? 'side_effect' : 'return_value'} = ${reply(only.answer)}`];
  },
};

const respxOnHttpx2: PythonMock = {
  ...respx,
  client: 'httpx2',
  adapting: [
    '# respx looks for httpx, and the code uses httpx2.',
    'pools = ["httpcore2.ConnectionPool", "httpcore2.AsyncConnectionPool"]',
    'monkeypatch.setattr("respx.mocks.HTTPCoreMocker.targets", pools)',
  ],
};

const aioresponses: PythonMock = {
  client: 'aiohttp',
  library: 'aioresponses',
  opening: 'aioresponses.aioresponses()',
  errors: errorsOf('ClientConnectionError', {
    reset: 'ClientOSError',
    closed: 'ServerDisconnectedError',
    stall: 'asyncio.TimeoutError',
    connect_timeout: 'asyncio.TimeoutError',
  }),
  bodyOf:
    'body = request.get("data") or json.dumps(request.get("json"))\nreturn body.decode() if isinstance(body, bytes) else str(body)',
  calls:
    '[(method, url.raw_path, call.kwargs) for (method, url), calls in mock_server.requests.items() for call in calls]',
  stage({ method, url, anyQuery, rule, answers }, raising) {
    const reply = (answer: Answer): string[] =>
      'broken' in answer
        ? [`exception=${raising(answer.broken)}`]
        : replyArguments(answer.response, ['status', 'payload', 'body']);
    const address = anyQuery ? `re.compile(${literal(`${escapeRegex(url.href)}(\\?.*)?$`)})` : literal(url.href);
    const test = rule && holds(rule.when, 'multidict.CIMultiDict(request.get("headers") or {})');
    const callback = rule
      ? [
          `callback=lambda url, **request: ${calling('aioresponses.CallbackResult', reply(rule.answer))} if ${test} else None`,
        ]
      : [];
    return inOrder(answers).map((answer, at, all) => {
      const repeat = at === all.length - 1 ? ['repeat=True'] : [];
      return calling('mock.add', [address, literal(method), ...reply(answer), ...callback, ...repeat]);
    });
  },
};

const aioresponsesOnNewAiohttp: PythonMock = {
  ...aioresponses,
  versions: '>=3.14',
  adapting: [
    '# Since 3.14, a response takes an argument that aioresponses may not give.',
    'response_class = functools.partial(aiohttp.ClientResponse, stream_writer=Mock(output_size=0))',
    'monkeypatch.setattr("aioresponses.core.ClientResponse", response_class)',
  ],
};

/** For a client such as PyGithub, which spells out the usual port. */
const responsesWithPort: PythonMock = {
  ...responses,
  stage: (endpoint, raising) =>
    responses
      .stage(endpoint, raising)
      .map((line) => line.replace(`"${endpoint.url.origin}/`, `"${endpoint.url.origin}:443/`)),
};

/** In the order in which they are tried. */
export const PYTHON_MOCKS = [
  responses,
  responsesWithPort,
  respx,
  respxOnHttpx2,
  aioresponsesOnNewAiohttp,
  aioresponses,
];

function calling(callee: string, args: string[]): string {
  return callee + argumentList(args, SYNTAX.indent);
}

function errorsOf(usual: string, others: Partial<Record<Break, string>>): Record<Break, string> {
  return { ...Object.fromEntries(BREAKS.map((name) => [name, usual])), ...others } as Record<Break, string>;
}

/** For a library that repeats its last answer. */
function inOrder(answers: Endpoint['answers']): Answer[] {
  return answers.flatMap(({ answer, times }, at) => Array(at === answers.length - 1 ? 1 : times).fill(answer));
}

/** `names` are the library's own for the status, a JSON body and any other body. */
function replyArguments({ status, json, text, base64, headers = {} }: MockResponse, names: string[]): string[] {
  const [statusName, jsonName, bodyName] = names;
  const args = [`${statusName}=${status}`];
  // To these libraries, None means that there is no JSON.
  if (json === null) args.push(`${bodyName}="null"`);
  else if (json !== undefined) args.push(`${jsonName}=${literal(json)}`);
  else if (base64 !== undefined) args.push(`${bodyName}=base64.b64decode(${literal(base64)})`);
  else if (text) args.push(`${bodyName}=${literal(text)}`);
  const joined = Object.entries(headers).map(([name, value]) => [name, [value].flat().join(', ')]);
  return joined.length > 0 ? [...args, `headers=${literal(Object.fromEntries(joined))}`] : args;
}

function holds(when: Condition, headers: string): string {
  if ('body' in when) return fitting('body_of(request)', when.body);
  if (when.pattern === null) return `${literal(when.header)} not in ${headers}`;
  if (when.pattern === ANY_TEXT) return `${literal(when.header)} in ${headers}`;
  return fitting(`${headers}.get(${literal(when.header)}, "")`, when.pattern);
}
