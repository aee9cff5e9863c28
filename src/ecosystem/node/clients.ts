import { stem } from '../../core/text.ts';
import type { Calling, Traced } from '../calling.ts';
import { STAND_IN } from '../program.ts';
import { reporting } from './caller.ts';

const KEY = `'${STAND_IN}'`;
const MESSAGES = "messages: [{ role: 'user', content: 'Hello' }]";

/** How an SDK is set up with every default, and a usual call to it. */
interface Sdk {
  /** The name that it exports its client by. Absent where that is its default export. */
  exported?: string;
  make: string;
  call: string;
  args: string;
}

const SDKS = new Map<string, Sdk>([
  ['stripe', { make: `new Sdk(${KEY})`, call: 'customers.create', args: '{}' }],
  [
    'openai',
    {
      exported: 'OpenAI',
      make: `new Sdk({ apiKey: ${KEY} })`,
      call: 'chat.completions.create',
      args: `{ model: 'sample', ${MESSAGES} }`,
    },
  ],
  [
    '@anthropic-ai/sdk',
    {
      exported: 'Anthropic',
      make: `new Sdk({ apiKey: ${KEY} })`,
      call: 'messages.create',
      args: `{ model: 'sample', max_tokens: 16, ${MESSAGES} }`,
    },
  ],
  [
    '@slack/web-api',
    {
      exported: 'WebClient',
      make: `new Sdk(${KEY})`,
      call: 'chat.postMessage',
      args: "{ channel: 'sample', text: 'Hello' }",
    },
  ],
  [
    '@octokit/rest',
    {
      exported: 'Octokit',
      make: `new Sdk({ auth: ${KEY} })`,
      call: 'rest.repos.get',
      args: "{ owner: 'sample', repo: 'sample' }",
    },
  ],
  [
    'twilio',
    {
      make: `Sdk('ACfaultcase', ${KEY})`,
      call: 'messages.create',
      args: "{ to: '+15005550006', from: '+15005550006', body: 'Hello' }",
    },
  ],
]);

/** By package, and `fetch` for the built-in one. Each is the body of a function that returns the parsed response. */
const HTTP_CLIENTS = new Map<string, (url: string, method: string, timeout?: number) => string[]>([
  [
    'axios',
    (url, method, timeout) => [
      `const response = await axios({ method: '${method}', url: ${url}${timeout ? `, timeout: ${timeout}` : ''} });`,
      'return response.data;',
    ],
  ],
  [
    'got',
    (url, method, timeout) => [
      `return await got(${url}, { method: '${method}'${timeout ? `, timeout: { request: ${timeout} }` : ''} }).json();`,
    ],
  ],
  ['node-fetch', fetching],
  ['fetch', fetching],
]);
const BY_FETCH = /undici|fetch failed|parseJSONFromBytes|UND_ERR_/;

function fetching(url: string, method: string, timeout?: number): string[] {
  const signal = timeout ? `, signal: AbortSignal.timeout(${timeout})` : '';
  return [`const response = await fetch(${url}, { method: '${method}'${signal} });`, 'return await response.json();'];
}

export const callingCode: Calling['callingCode'] = (traced) => {
  const { functions, packages, text, url, method, timeoutMs, failure } = traced;
  const client =
    packages.find((each) => SDKS.has(each) || HTTP_CLIENTS.has(each)) ?? (BY_FETCH.test(text) ? 'fetch' : undefined);
  if (!client) return undefined;
  const sdk = SDKS.get(client);
  const top = sdk
    ? [loading(client), '', `const client = ${sdk.make};`, '']
    : client === 'fetch'
      ? []
      : [`import ${client === 'node-fetch' ? 'fetch' : client} from '${client}';`, ''];
  const body = sdk
    ? [`return await client.${callIn(traced) ?? sdk.call}(${sdk.args});`]
    : (HTTP_CLIENTS.get(client)?.(JSON.stringify(url), method, timeoutMs) as string[]);
  const names = functions.length > 0 ? functions : ['call'];
  const definitions = names.map((name, i) => {
    const inner = i === names.length - 1 ? body : [`return await ${names[i + 1]}();`];
    return [`async function ${name}() {`, ...inner.map((line) => `  ${line}`), '}', ''].join('\n');
  });
  const lines = [
    "// A reconstruction by faultcase, from the error log alone. This is not the customer's code.",
    ...top,
    ...definitions.reverse(),
    `${names[0]}().then((result) => console.log(JSON.stringify(result)))${reporting(failure)};`,
  ];
  return { text: `${lines.join('\n')}\n`, extension: '.mjs', client };
};

function loading(name: string): string {
  const { exported } = SDKS.get(name) as Sdk;
  return `import ${exported ? `{ ${exported} as Sdk }` : 'Sdk'} from '${name}';`;
}

/** SDKs keep a resource's methods in a file named after it, and some errors quote the method. */
function callIn({ failure: { frames }, text }: Traced): string | undefined {
  const frame = frames.find(({ path, name }) => /\/resources\//.test(path) && /^\w+$/.test(name));
  const resource = frame && stem(frame.path.replace(/.*\/resources\//, '')).split('/');
  const parts = resource && [...new Set(resource.map((part) => part.replace(/^./, (first) => first.toLowerCase())))];
  const call = parts ? [...parts, frame.name].join('.') : /\burl: (\w+(?:\.\w+)+)/.exec(text)?.[1];
  return call && /^[\w.]+$/.test(call) ? call : undefined;
}
