import { isAssertion } from './assertion.ts';
import { stableText } from './derive.ts';
import type { Signature, Site } from './failure.ts';
import { isOverflow, moduleName } from './identity.ts';
import type { Language } from './language.ts';
import { MINIFIED_COLUMN } from './node-frames.ts';
import { isNamed } from './sites.ts';
import type { Trace, TraceFrame } from './trace.ts';

const MOST_FRAMES = 5;
/** In a bundle, a package's frames lie between the app's and the error. */
const MOST_BUNDLED_FRAMES = 20;
const LONGEST_CAUSE = 200;
const BUILT =
  /(?:^|\/)(?:dist|build|out|bundles?|\.(?:next|output|build|webpack|serverless|esbuild))\/(?:[^/]+\/){0,4}[^/]+\.[cm]?js$|^\/var\/task\/[^/]+\.[cm]?js$|(?:bundle|\.min)\.[cm]?js$/;

/** A site bears on `compare` and `suite match`, and on no run. */
export function withSite(signature: Signature, site: Site | undefined): Signature {
  return { ...signature, comparator_version: 4, ...(site && { site }) };
}

/** What a trace shows of the spot that failed. */
export function siteOf({ ownerOf }: Pick<Language, 'ownerOf'>, trace: Trace): Site | undefined {
  const { type, message, frames, causes, member, url } = trace;
  // A check or a hang is told by the way to it, and where a stack overflows is chance.
  if (isAssertion(type, message) || type.startsWith('faultcase.') || isOverflow(trace)) return undefined;
  const own = frames.filter((frame) => ownerOf(frame).kind === 'app');
  const last = own.at(-1);
  const called = frames.slice(last ? frames.lastIndexOf(last) : 0).filter((frame) => ownerOf(frame).kind === 'library');
  const innermost = called.findLast(({ name }) => isNamed(name)) ?? called.at(-1);
  const owner = innermost && ownerOf(innermost);
  const build = last && buildOf(last, own);
  const inner = [...causes, ...(member ? [member] : [])];
  return {
    file: last?.path.replace(/.*\//, ''),
    build,
    frames: own
      .slice(build === 'bundled' ? -MOST_BUNDLED_FRAMES : -MOST_FRAMES)
      .map(({ name, line, column, path }) => ({ name, line, column, ...(path !== last?.path && { elsewhere: true }) })),
    expression: last?.expression,
    statement: last?.statement,
    library: innermost && owner?.kind === 'library' ? [owner.name, innermost.name] : undefined,
    causes: inner.length > 0 ? inner.map(({ message }) => masked(message.split('\n')[0] as string)) : undefined,
    url: url && masked(url),
  };
}

function buildOf({ path, name, minified, column = 0 }: TraceFrame, own: TraceFrame[]): Site['build'] {
  if (minified) return 'minified';
  if (!BUILT.test(path)) return undefined;
  if (name.length <= 2 || column > MINIFIED_COLUMN) return 'minified';
  // Only a bundler puts a hash in a file's name.
  const isChunk = !path.startsWith(`${moduleName(path)}.`) || /\.[\da-f]{6,}\.[cm]?js$/.test(path);
  return isChunk || own.every((frame) => frame.path === path) ? 'bundled' : 'compiled';
}

function masked(text: string): string {
  return stableText(text).replaceAll('\0', '*').slice(0, LONGEST_CAUSE);
}
