import { lineFinder } from '../place.ts';
import type { Text } from '../texts.ts';
import type { Line } from '../versions.ts';
import type { Listed } from './listed.ts';

const RELEASE = String.raw`(\d+\.\d+\.\d+(?:-(?:alpha|beta|rc|next|canary)[.\d]{0,12})?)`;
/** Folders that package managers name for a package and its version. */
const PATHS = [
  new RegExp(String.raw`[\\/]\.(?:pnpm|bun|deno)[\\/](@?[\w.+-]{1,214})@${RELEASE}[_(\\/]`, 'g'),
  new RegExp(
    String.raw`-npm-${RELEASE}-[\da-f-]{10,30}(?:\.zip)?[\\/]node_modules[\\/]((?:@[\w.-]+[\\/])?[\w.-]+)`,
    'g',
  ),
  /[\\/]([A-Za-z][\w.]{0,100})-(\d+(?:\.\d+){1,3})(?:-py\d[\w.-]{0,40})?\.(?:egg|whl)[\\/]/g,
];
// As a header, in a printed object, or in a HAR's or a cassette's lists.
const USER_AGENT = /user-agent['"]?(?:,\s{0,40}"value")?[:,]\s{0,40}(?:[-[]\s{0,40})?['"]?([^\n'"\\]{1,400})/gi;
const PRODUCT = new RegExp(String.raw`(?<![\w@./-])([@\w][\w.:@/-]{0,80}?)\/v?${RELEASE}(?![\w.])`, 'g');
/** Clients that do not call themselves by their package's name. */
const PRODUCTS: [RegExp, string][] = [
  [/Stripe\/v1 (?:Node|Python)Bindings\//, 'stripe/'],
  [/OpenAI\/(?:JS|Python) /, 'openai/'],
  [/Anthropic\/JS /, '@anthropic-ai:sdk/'],
  [/Anthropic\/Python /, 'anthropic/'],
  [/octokit-([a-z]+)\.js\//g, '@octokit:$1/'],
  [/python-(requests|httpx|urllib3)\//, '$1/'],
  [/twilio-(?:node|python)\//, 'twilio/'],
];
const RUNTIME = /\b(node(?:\.?js)?|python)[/#]v?(\d+\.\d+(?:\.\d+)?)/i;

/** The versions that a run left behind: in the paths of its trace, and in its User-Agent headers. */
export function readTraces({ file, text }: Text): { packages: Listed[]; runtimes: Line[] } {
  const lineAt = lineFinder(text);
  const packages = new Map<string, Listed>();
  const runtimes = new Map<string, Line>();
  const add = (name: string, version: string, offset: number): void => {
    const key = `${name} ${version}`;
    if (!packages.has(key))
      packages.set(key, { name: name.replace(/[+:\\]/, '/'), version, file, line: lineAt(offset) });
  };
  for (const pattern of PATHS) {
    for (const { 1: first = '', 2: second = '', index } of text.matchAll(pattern)) {
      if (/^\d+\.\d/.test(first)) add(second, first, index);
      else add(first, second, index);
    }
  }
  for (const { 0: header, 1: value = '', index } of text.matchAll(USER_AGENT)) {
    const offset = index + header.length - 1;
    const agent = PRODUCTS.reduce((each, [product, name]) => each.replace(product, name), value);
    for (const [, name = '', version = ''] of agent.matchAll(PRODUCT)) add(name, version, offset);
    const [, runtime, version] = RUNTIME.exec(agent) ?? [];
    const stated = `${runtime} ${version}`;
    if (runtime && !runtimes.has(stated)) runtimes.set(stated, { text: stated, file, line: lineAt(offset) });
  }
  return { packages: [...packages.values()], runtimes: [...runtimes.values()] };
}
