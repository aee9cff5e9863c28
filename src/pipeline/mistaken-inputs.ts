import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isArchive } from '../bundle/archive/open.ts';
import { PATHS } from '../bundle/layout.ts';
import { ContentError, type FaultcaseError, usageError } from '../core/errors.ts';
import { type ExecutionOptions, notice } from '../core/options.ts';
import { quoteForUser } from '../core/shell.ts';

/** The hint goes by what `out` already holds. */
export function noInput(out: string): FaultcaseError {
  const hint = existsSync(join(out, PATHS.manifest))
    ? `To go on from the bundle in ${out}, add --resume.`
    : existsSync(join(out, PATHS.refusal))
      ? `${out} holds only a refusal. Name the ticket's folder again, with the customer's answers in it.`
      : "Name the folder that holds the ticket's files.";
  return usageError('No input was given.', hint);
}

/** A mistake in `case.yaml` decides nothing about a bundle or a patch. */
export function asMistake(error: unknown): unknown {
  return error instanceof ContentError
    ? usageError(error.problems.join('\n'), 'Nothing was changed. docs/case.md lists the keys.')
    : error;
}

/** A bundle stands for the ticket inside it. Read whole, its harness would pass for the customer's code. */
export async function ticketIn(input: string, options: ExecutionOptions): Promise<string> {
  if (await isArchive(input))
    throw usageError(`${input} is from \`faultcase pack\`, and is not a ticket.`, 'Give it to `faultcase verify`.');
  const has = (path: string): boolean => existsSync(join(input, path));
  if (has(PATHS.signature) && has(PATHS.ticket))
    throw usageError(
      `${input} is a bundle, and not a ticket.`,
      `To go on from it, give -o ${quoteForUser(input)} --resume.`,
    );
  if (!has(PATHS.signature) || !has(PATHS.input)) return input;
  notice(options, `${input} is a bundle, so only the ticket in its ${PATHS.input} is read.`);
  return join(input, PATHS.input);
}
