import { builtinModules } from 'node:module';
import { ANONYMOUS } from './failure.ts';
import { slashes } from './lines.ts';
import type { FrameOwner, TraceFrame } from './trace.ts';

const LONGEST_FRAME = 2000;
/** No person writes a line this long. */
export const MINIFIED_COLUMN = 500;
// Before Node 16, its own files had bare names.
const OWN_FILES = new Set(builtinModules.map((name) => `${name}.js`));

/** Reads one `at ...` line of a V8 stack. A sentence that starts with "at" is not one. */
export function parseFrame(line: string): TraceFrame | undefined {
  if (line.length > LONGEST_FRAME) return undefined;
  const trimmed = line.trim();
  if (!trimmed.startsWith('at ')) return undefined;
  const text = trimmed
    .slice(3)
    .replace(/( \{|,)$/, '')
    .replace(/^async /, '');
  const open = text.endsWith(')') ? text.indexOf(' (') : -1;
  const [label, place] = open < 0 ? ['', text] : [text.slice(0, open), text.slice(open + 2, -1)];
  const name = bareName(label);
  if (/^(<anonymous>|native|index \d+|unknown location)$/.test(place) || place.startsWith('eval at ')) {
    return { path: '', name, line: 0 };
  }
  const position = /:(\d+)(?::(\d+))?$/.exec(place);
  if (!position) return undefined;
  const path = normalisePath(place.slice(0, position.index));
  // "at 10:42:07" is a time of day.
  // Rust and C# also start a line of a stack with "at".
  if (!/[/.[]|^node:/.test(path) || /\.(?:rs|c|h|cs)$|\d:\d\d$|^\d{4}[/.-]\d/.test(path)) return undefined;
  const minified = name.length <= 3 && (Number(position[2]) > MINIFIED_COLUMN || path.endsWith('.min.js'));
  return {
    path,
    name,
    line: Number(position[1]),
    ...(position[2] && { column: Number(position[2]) }),
    ...(minified && { minified }),
  };
}

/** Node 12 and 14 print a frame's place in the source on a line of its own, below the frame. */
export function parseMappedPlace(line: string): Pick<TraceFrame, 'path' | 'line' | 'column'> | undefined {
  const [, place, number, column] = /^\s+-> (\S.*):(\d+):(\d+)(?: \{)?$/.exec(line) ?? [];
  return place ? { path: normalisePath(place), line: Number(number), column: Number(column) } : undefined;
}

export function normalisePath(place: string): string {
  let path = slashes(place);
  if (path.startsWith('file://')) {
    path = path.slice(7).replace(/\?.*/, '');
    try {
      path = decodeURIComponent(path);
    } catch {
      // A stray percent sign is part of the name.
    }
  }
  // A source map names a file from the project's root, behind a scheme of the bundler's.
  path = path.replace(/^.*?\bwebpack(?:-internal)?:\/+(?:.*?\/(?=\.\/))?(?:\.\/)?/, './');
  return path.replace(/^\/?[A-Za-z]:\//, '/');
}

/** Receivers and aliases change with the Node version and the caller, so only the last name is kept. */
function bareName(label: string): string {
  const alias = / \[as ([^\]]+)\]$/.exec(label)?.[1];
  return (alias ?? label.replace(/^(new|get|set) /, '')).split('.').at(-1) || ANONYMOUS;
}

export function ownerOf({ path }: TraceFrame): FrameOwner {
  const at = path.lastIndexOf('node_modules/');
  const rest = path.slice(at + 'node_modules/'.length);
  if (at >= 0) return { kind: 'library', name: packageName(rest), module: withoutExtension(rest) };
  const isFile = path.includes('/') || (/\.[cm]?[jt]sx?$/.test(path) && !OWN_FILES.has(path));
  return isFile && !/^(node:|internal\/|\[|wasm:|\/var\/runtime\/)/.test(path) ? { kind: 'app' } : { kind: 'runtime' };
}

export function packageName(specifier: string): string {
  return specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/');
}

function withoutExtension(path: string): string {
  return path.replace(/\.[cm]?[jt]sx?$/, '');
}
