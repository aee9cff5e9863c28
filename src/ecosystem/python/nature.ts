import { ownerOf } from '../../signature/python-frames.ts';
import type { Trace } from '../../signature/trace.ts';
import type { Nature } from '../authoring.ts';

const SLIPS = /(^|\.)(Attribute|Key|Index|Name|UnboundLocal|ZeroDivision|Recursion|JSONDecode)Error$/;
const INTERPRETER_MESSAGE =
  /unexpected keyword argument|positional arguments?|object is not (callable|subscriptable|iterable)|unsupported operand|NoneType/;

export function natureOf({ type, message, frames }: Trace): Nature {
  const inPackageBody = frames.some((frame) => frame.name === '<module>' && ownerOf(frame).kind === 'library');
  if (/^(Import|ModuleNotFound)Error$/.test(type) || inPackageBody) return 'load';
  return SLIPS.test(type) || (type === 'TypeError' && INTERPRETER_MESSAGE.test(message)) ? 'crash' : 'raised';
}
