import { posix } from 'node:path';
import { ANONYMOUS } from '../../../signature/failure.ts';
import { LANGUAGES } from '../../../signature/languages.ts';
import { slashes } from '../../../signature/lines.ts';
import { parseFrame } from '../../../signature/node-frames.ts';

/** One exception of an event. What the event leaves out is empty, or 0. */
export interface Thrown {
  type: string;
  message: string;
  module: string;
  /** Outermost first. */
  frames: { path: string; module: string; name: string; line: number; column: number; source: string }[];
}

/** Each is given the root cause first. */
const PRINTERS = new Map<string, (chain: Thrown[]) => string>([
  ['node', (chain) => banner(chain.at(-1)) + chain.map(asNode).reverse().join('\nCaused by: ')],
  [
    'python',
    (chain) => chain.map(asPython).join('\n\nThe above exception was the direct cause of the following exception:\n\n'),
  ],
  ['java', (chain) => chain.map(asJava).reverse().join('\nCaused by: ')],
  ['php', (chain) => `PHP Fatal error:  Uncaught ${chain.map(asPhp).join('\n\nNext ')}`],
  ['ruby', (chain) => chain.map(asRuby).reverse().join('\n')],
  ['go', (chain) => asGo(outermostWithStack(chain))],
  ['rust', (chain) => asRust(outermostWithStack(chain))],
]);

/** Some platforms, such as `native` and `other`, name no language. Their files do. */
export function languageOf(platform: string | null | undefined, chain: Thrown[]): string {
  if (platform && PRINTERS.has(platform)) return platform;
  if (platform === 'javascript') return 'node';
  const paths = chain.flatMap(({ frames }) => frames.map(({ path }) => path));
  const language = LANGUAGES.find(({ extension }) => paths.some((path) => extension.test(path)));
  return language?.id ?? platform ?? 'node';
}

/** As that language's runtime prints it. */
export function printChain(language: string, chain: Thrown[]): string {
  const print = PRINTERS.get(language);
  return `${print ? print(chain) : chain.map((each) => asUnknown(language, each)).join('\n')}\n`;
}

/** The line that failed, as Node shows it above an error. */
function banner(thrown: Thrown | undefined): string {
  const frame = thrown?.frames.findLast(({ line }) => line > 0);
  return frame?.source ? `${frame.path}:${frame.line}\n${frame.source}\n\n` : '';
}

function asNode({ type, message, frames }: Thrown): string {
  const lines = frames.map(({ path, name, line, column }) => {
    const placed = `    at ${name || ANONYMOUS} (${path}:${line}:${column})`;
    // A built-in function has no place.
    return parseFrame(placed) ? placed : `    at ${name || ANONYMOUS} (${ANONYMOUS})`;
  });
  return [`${type}: ${message}`, ...lines.reverse()].join('\n');
}

function asPython({ type, message, module, frames }: Thrown): string {
  const lines = frames.flatMap(({ path, name, line, source }) => [
    `  File "${path || '<unknown>'}", line ${line}, in ${name || ANONYMOUS}`,
    ...(source ? [`    ${source.trim()}`] : []),
  ]);
  const name = ['builtins', '__main__'].includes(module) ? type : dotted(module, type);
  return ['Traceback (most recent call last):', ...lines, headline(name, message)].join('\n');
}

function asJava({ type, message, module, frames }: Thrown): string {
  const lines = frames.map((frame) => {
    const file = posix.basename(slashes(frame.path));
    const place = file.includes('.') ? file + (frame.line > 0 ? `:${frame.line}` : '') : 'Unknown Source';
    return `\tat ${frame.module || 'Unknown'}.${frame.name || 'unknown'}(${place})`;
  });
  return [headline(dotted(module, type), message), ...lines.reverse()].join('\n');
}

/** PHP prints each function beside the place that called it. */
function asPhp({ type, message, frames }: Thrown): string {
  const isFile = (frame?: Thrown['frames'][number]): boolean => /[\\/.]/.test(frame?.path ?? '');
  const calls = frames.flatMap(({ name }, i) => {
    const caller = frames[i - 1];
    const place = isFile(caller) ? `${absolute(caller?.path)}(${caller?.line})` : '[internal function]';
    return name || caller ? [`${place}: ${name || '{closure}'}()`] : [];
  });
  const stack = ['{main}', ...calls].reverse().map((call, i) => `#${i} ${call}`);
  const last = frames.findLast(isFile);
  return [`${headline(type, message)} in ${absolute(last?.path)}:${last?.line ?? 0}`, 'Stack trace:', ...stack].join(
    '\n',
  );
}

function asRuby({ type, message, frames }: Thrown): string {
  const places = frames.map(({ path, name, line }) => `${path || '-'}:${line}:in '${name || '<main>'}'`).reverse();
  // Newer SDKs send the message with the type that Ruby adds to it.
  const [first, ...more] = message.replace(` (${type})`, '').split('\n');
  const callers = places.slice(1).map((place) => `\tfrom ${place}`);
  return [`${places[0] ?? "-:0:in '<main>'"}: ${first} (${type})`, ...more, ...callers].join('\n');
}

function asGo({ message, frames }: Thrown): string {
  const calls = frames.map(
    ({ path, module, name, line }) => `${dotted(module || 'main', name)}(...)\n\t${path}:${line}`,
  );
  return [`panic: ${message}`, '', 'goroutine 1 [running]:', ...calls.reverse()].join('\n');
}

function asRust({ message, frames }: Thrown): string {
  const calls = frames.toReversed().map(({ path, name, line }, i) => {
    const symbol = `  ${i}: ${name || '<unknown>'}`;
    return path ? `${symbol}\n      at ${path}:${line}` : symbol;
  });
  const last = frames.findLast(({ path }) => path.endsWith('.rs'));
  const place = `${last?.path ?? 'main.rs'}:${last?.line ?? 0}:${last?.column ?? 0}`;
  return [`thread 'main' panicked at ${place}:`, message, 'stack backtrace:', ...calls].join('\n');
}

/** In a layout that no reader takes for its own language's. */
function asUnknown(platform: string, { type, message, module, frames }: Thrown): string {
  const lines = frames.map(
    (frame) => `   at ${dotted(frame.module, frame.name)}() in ${frame.path}:line ${frame.line}`,
  );
  return [`Unhandled exception (${platform}). "${dotted(module, type)}": ${message}`, ...lines.reverse()].join('\n');
}

/** Go and Rust print one message and one stack. A wrapping error often has no stack of its own. */
function outermostWithStack(chain: Thrown[]): Thrown {
  return { ...(chain.at(-1) as Thrown), frames: chain.findLast(({ frames }) => frames.length > 0)?.frames ?? [] };
}

function absolute(path = 'unknown'): string {
  return /^(?:\w+:)?[\\/]/.test(path) ? path : `/${path}`;
}

function headline(type: string, message: string): string {
  return message ? `${type}: ${message}` : type;
}

function dotted(module: string, name: string): string {
  return module ? `${module}.${name}` : name;
}
