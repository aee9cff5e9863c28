import { renderVerdict } from '../report/verdict-text.ts';
import { exitCodeOf } from '../verify/decide.ts';
import type { VerifyOptions } from '../verify/options.ts';
import { verifyBundle } from '../verify/verify.ts';
import type { Action } from './command.ts';

export const action: Action = async ({ args: [bundle = ''], flags, options }) => {
  const { patch, against, coverage, requireFix, write } = flags as VerifyOptions;
  const verdict = await verifyBundle(bundle, { ...options, patch, against, coverage, requireFix, write });
  return {
    exit: exitCodeOf(verdict),
    isError: verdict.error !== undefined,
    json: verdict,
    text: (paint) => renderVerdict(verdict, paint),
  };
};
