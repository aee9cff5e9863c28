// `reply.md`: what can be told to the customer. It claims only what a run showed.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PATHS } from '../../bundle/layout.ts';
import { sha256 } from '../../bundle/tree.ts';
import { writeAtomically } from '../../core/atomic.ts';
import { type ExecutionOptions, notice } from '../../core/options.ts';
import { codeBlock } from '../../core/text.ts';
import { listOf } from './analysis.ts';
import type { Findings } from './summary/findings.ts';
import type { Summary } from './summary/summary.ts';

const LONGEST_PATCH_LINES = 120;
const WRITTEN_HASH = 'analysis/reply.sha256';
export const THANKS = 'Thank you for your report.';

/** Unless the user has edited the one that is there. */
export async function saveReply(out: string, reply: string, options: ExecutionOptions): Promise<void> {
  const [earlier, hash] = [await readIn(out, PATHS.reply), await readIn(out, WRITTEN_HASH)];
  if (earlier !== undefined && sha256(earlier) !== hash) {
    notice(options, `${PATHS.reply} has your edits, so it was not brought up to date.`);
    return;
  }
  await writeAtomically(join(out, PATHS.reply), reply, 0o644);
  await writeAtomically(join(out, WRITTEN_HASH), sha256(reply), 0o644);
}

function readIn(out: string, path: string): Promise<string | undefined> {
  return readFile(join(out, path), 'utf8').catch(() => undefined);
}

export const STILL_WORKING = letter(THANKS, 'We have your files, and are still working on reproducing the problem.');

/** The patch is offered only where it was proven. */
export function replyToFindings({ cause, fix, tested, guessed }: Summary, findings: Findings, patch = ''): string {
  const section = (title: string, items: string[]): string[] =>
    items.length > 0 ? [`**${title}**`, listOf(items).trimEnd()] : [];
  const closing = findings.fix
    ? 'Please try the fix on your side, and tell us how it goes.'
    : 'We will write again when we know more.';
  return letter(
    cause,
    fix,
    ...(findings.fix?.files.length ? quotePatch(patch, findings) : []),
    ...section('What we tested', tested),
    ...section('What is not certain', guessed),
    `${THANKS} ${closing}`,
  );
}

/** The customer's files by their own paths, and not the manifest or the lock that we made. */
function quotePatch(patch: string, { madeUp }: Findings): string[] {
  const own = patch
    .split(/^(?=--- (?:a\/repro\/|\/dev\/null))/m)
    .filter((file) => /^(--- a|\+\+\+ b)\/repro\/app\//m.test(file))
    .join('')
    .replace(/^(--- a|\+\+\+ b)\/repro\/app\//gm, '$1/');
  if (own.split('\n').length > LONGEST_PATCH_LINES) return ['The change is attached.'];
  const shown = madeUp.hideSecrets(own);
  const note = 'Where it shows "…", we have left out a private value. Keep your own there.';
  return [codeBlock(shown), ...(shown === own ? [] : [note])];
}

export function letter(...paragraphs: string[]): string {
  return `${['Hello,', ...paragraphs].join('\n\n')}\n`;
}
