import { existsSync, realpathSync } from 'node:fs';
import { writeAtomically } from '../core/atomic.ts';
import { usageError } from '../core/errors.ts';
import { formatJson } from '../core/json.ts';
import { notice } from '../core/options.ts';
import { AUTHORINGS } from '../ecosystem/authorings.ts';
import { readLogFailure } from '../pipeline/log-failure.ts';
import { renderFailure } from '../report/failure-text.ts';
import { plain } from '../report/terminal.ts';
import { signatureProblem } from '../signature/compare.ts';
import type { Action, Response } from './command.ts';

export const action: Action = async ({ args: [log = ''], flags: { out, force }, options }) => {
  const found = await readLogFailure(log, options);
  if (typeof out === 'string' && existsSync(out)) {
    if (realpathSync(out) === realpathSync(log)) throw usageError(`${out} is the log itself.`, 'Give -o another file.');
    if (!force) throw usageError(`${out} already exists.`, 'Add --force to replace it.');
  }
  const languages = AUTHORINGS.map(({ ecosystem }) => ecosystem.runtimeName).join(' or ');
  if (!found) return insufficient(`${log} holds no ${languages} failure.`);
  const { language, failure, fingerprint, signature } = found;
  if (signatureProblem(signature))
    return insufficient(`The ${failure.exception_type} in ${log} has no message and no frames to tell it by.`);
  if (typeof out === 'string') {
    await writeAtomically(out, formatJson(signature));
    notice(options, `Wrote the signature to ${out}.`);
  }
  return {
    exit: 0,
    json: { language, ...failure, fingerprint, signature },
    text: (paint) => renderFailure(found, paint),
  };
};

function insufficient(why: string): Response {
  const missing = [
    { kind: 'error_traceback', why, how_to_collect: "Save the program's whole output, with its stack trace." },
  ];
  return { exit: 3, json: { reproducible: false, missing, hypotheses: [] }, text: () => plain(why) };
}
