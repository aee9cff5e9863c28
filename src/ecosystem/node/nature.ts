import type { Trace } from '../../signature/trace.ts';
import type { Nature } from '../authoring.ts';

const LOAD_CODE =
  /^(ERR_(REQUIRE_(ESM|ASYNC_MODULE)|PACKAGE_\w+|UNSUPPORTED_DIR_IMPORT|UNKNOWN_BUILTIN_MODULE)|(ERR_)?MODULE_NOT_FOUND)$/;
const LOAD_MESSAGE =
  /^(require\(\) of ES Module|Cannot find (module|package) |Named export |Cannot use import statement|Unexpected token 'export')|does not provide an export named/;
const ENGINE_MESSAGE =
  /^(Cannot (read|set|destructure|convert|access)|Maximum call stack|Invalid (time value|array length|URL)|Unexpected (token|end)|Unterminated string|Converting circular)|(in|after) JSON at position|is not (a function|a constructor|defined|(async )?iterable|valid JSON)/;

export function natureOf({ type, code = '', message, frames }: Trace): Nature {
  // The loader is what calls a module's top level.
  const inPackageBody = frames.some(
    ({ path }, i) => path.includes('node_modules/') && /^node:internal\/modules\//.test(frames[i - 1]?.path ?? ''),
  );
  if (LOAD_CODE.test(code) || LOAD_MESSAGE.test(message) || inPackageBody) return 'load';
  return /^(Type|Reference|Range|Syntax)Error$/.test(type) && ENGINE_MESSAGE.test(message) ? 'crash' : 'raised';
}
