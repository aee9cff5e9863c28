import { slashes } from './lines.ts';
import type { FrameOwner, TraceFrame } from './trace.ts';

const FRAME = /^File "([^"]{1,2000})", line (\d{1,9}|None)(?:, in (\S+|<cell line: \d+>))?$/;
/** Stands for every cell of a notebook, each of which has a made-up path of its own. */
export const NOTEBOOK = 'notebook.py';
const CELL = /^<(?:ipython-input|command)-|\/ipykernel_\d+\/\d+\.py$|\/ipython-input-[\d-]+\.py$/;
const INSTALLED = /^.*\/(?:site|dist)-packages\/(?:[^/]+\.egg\/)?(.+)\.py$/;
// The standard library on Unix, on Windows and in AWS Lambda's bootstrap; frozen, typed-in and compiled code.
const RUNTIME =
  /\/lib(64)?\/python\d[\d.t]*\/|^[A-Za-z]:\/(.*\/)?(Lib|[Pp]ython[\d-]*\/lib)\/|^\/var\/runtime\/|^<|\.p[xy][xdi]$/;

/** One `File "...", line N, in name` line. The place of a `SyntaxError` has no name, and gets an empty one. */
export function parseFrame(text: string): TraceFrame | undefined {
  const [, path, line, name = ''] = FRAME.exec(text.trim()) ?? [];
  if (path === undefined) return undefined;
  return {
    path: CELL.test(slashes(path)) ? NOTEBOOK : slashes(path),
    name: name.startsWith('<cell line') ? '<module>' : name,
    line: Number(line) || 0,
  };
}

/** A library's `name` is the one that it is imported by. */
export function ownerOf({ path }: TraceFrame): FrameOwner {
  const module = INSTALLED.exec(path)?.[1];
  if (module) return { kind: 'library', name: module.split('/')[0] as string, module };
  return RUNTIME.test(path) ? { kind: 'runtime' } : { kind: 'app' };
}

/** Built-in types that JavaScript does not share. */
export const PYTHON_ONLY =
  /^(?:Key|Value|Index|Attribute|Name|Import|ModuleNotFound|ZeroDivision|OS|FileNotFound|Lookup|Recursion|UnboundLocal|Unicode\w*|Connection(?:Reset|Refused)|BrokenPipe|EOF|Indentation|Memory|JSONDecode)Error$/;
