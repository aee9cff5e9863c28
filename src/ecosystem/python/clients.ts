import type { Calling } from '../calling.ts';
import { STAND_IN } from '../program.ts';

const KEY = `api_key="${STAND_IN}"`;
const MESSAGES = 'messages=[{"role": "user", "content": "Hello"}]';

/** By distribution: the module, a client with every default, and a usual call to it. */
const SDKS = new Map([
  [
    'openai',
    {
      module: 'openai',
      make: `openai.OpenAI(${KEY})`,
      call: 'chat.completions.create',
      args: `model="sample", ${MESSAGES}`,
    },
  ],
  [
    'anthropic',
    {
      module: 'anthropic',
      make: `anthropic.Anthropic(${KEY})`,
      call: 'messages.create',
      args: `model="sample", max_tokens=16, ${MESSAGES}`,
    },
  ],
  [
    'slack-sdk',
    {
      module: 'slack_sdk',
      make: `slack_sdk.WebClient(token="${STAND_IN}")`,
      call: 'chat_postMessage',
      args: 'channel="sample", text="Hello"',
    },
  ],
]);
const SESSIONS = new Map([
  ['httpx', { module: 'httpx', make: 'httpx.Client()' }],
  ['requests', { module: 'requests', make: 'requests.Session()' }],
]);

interface Request {
  url: string;
  /** In lower case. */
  method: string;
  /** As more arguments. */
  timeout: string;
  checks: boolean;
  /** Made by a client object, and not by a function of the module. */
  bySession: boolean;
}

function simply(module: string): (request: Request) => string[] {
  return ({ url, method, timeout, checks, bySession }) => [
    `response = ${bySession ? SESSIONS.get(module)?.make : module}.${method}(${url}${timeout})`,
    ...(checks ? ['response.raise_for_status()'] : []),
    'return response.json()',
  ];
}

/** Each is the body of a function that returns the parsed response. */
const HTTP_CLIENTS = new Map<string, (request: Request) => string[]>([
  ['requests', simply('requests')],
  ['httpx', simply('httpx')],
  [
    'aiohttp',
    ({ url, method, timeout, checks }) => [
      `async with aiohttp.ClientSession() as session, session.${method}(${url}${timeout}) as response:`,
      ...(checks ? ['    response.raise_for_status()'] : []),
      '    return await response.json()',
    ],
  ],
  [
    'urllib.request',
    ({ url, method, timeout }) => [
      `with urllib.request.urlopen(urllib.request.Request(${url}, method="${method.toUpperCase()}")${timeout}) as response:`,
      '    return json.load(response)',
    ],
  ],
]);

export const callingCode: Calling['callingCode'] = ({
  functions,
  failure: { frames },
  packages,
  text,
  url,
  method,
  timeoutMs,
}) => {
  const byUrllib = frames.some(({ path }) => path.endsWith('urllib/request.py')) ? 'urllib.request' : undefined;
  const client = packages.find((each) => SDKS.has(each) || HTTP_CLIENTS.has(each)) ?? byUrllib;
  if (!client) return undefined;
  const sdk = SDKS.get(client);
  // A traceback quotes the customer's own line, and its first frame in a package names the method.
  const quoted = /\bclient\.([\w.]+)\(/.exec(text)?.[1];
  const verb = frames.find(
    ({ name, path }) => /^(get|post|put|patch|delete|head)$/.test(name) && path.includes(`/${client}/`),
  )?.name;
  const request = {
    url: JSON.stringify(url),
    method: verb ?? method.toLowerCase(),
    timeout: timeoutMs ? `, timeout=${timeoutMs / 1000}` : '',
    bySession: !frames.some(({ path }) => /\/_?api\.py$/.test(path)) && verb !== undefined,
    checks: frames.some(({ name }) => name === 'raise_for_status'),
  };
  const body = sdk
    ? [`return client.${quoted ?? sdk.call}(${sdk.args})`]
    : (HTTP_CLIENTS.get(client)?.(request) as string[]);
  const [def, wait] = client === 'aiohttp' ? ['async def', 'await '] : ['def', ''];
  const names = functions.length > 0 ? functions : ['call'];
  const definitions = names.map((name, i) => {
    const inner = i === names.length - 1 ? body : [`return ${wait}${names[i + 1]}()`];
    return ['', `${def} ${name}():`, ...inner.map((line) => `    ${line}`), ''].join('\n');
  });
  const lines = [
    "# A reconstruction by faultcase, from the error log alone. This is not the customer's code.",
    ...(wait ? ['import asyncio'] : client === byUrllib ? ['import json'] : []),
    `import ${sdk?.module ?? client}`,
    '',
    ...(sdk ? [`client = ${sdk.make}`, ''] : []),
    ...definitions.reverse(),
    '',
    wait ? `print(asyncio.run(${names[0]}()))` : `print(${names[0]}())`,
  ];
  return { text: `${lines.join('\n')}\n`, extension: '.py', client };
};
