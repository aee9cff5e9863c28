import { renderVerdict } from '../report/verdict-text.ts';
import { exitCodeOf } from '../verify/decide.ts';
import { verifyBundle } from '../verify/verify.ts';
import type { Action } from './command.ts';

export const action: Action = async ({ args: [bundle = ''], flags, options }) => {
  const verdict = await verifyBundle(bundle, { ...options, write: flags.write !== false });
  return {
    exit: exitCodeOf(verdict),
    isError: verdict.error !== undefined,
    json: verdict,
    text: (paint) => renderVerdict(verdict, paint),
  };
};
