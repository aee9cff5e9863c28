import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Fixture, fixtureSchema } from '../../bundle/fixture.ts';
import { PATHS } from '../../bundle/layout.ts';
import type { Refusal } from '../../bundle/refusal.ts';
import { sha256 } from '../../bundle/tree.ts';
import type { Verdict } from '../../bundle/verdict.ts';
import { writeAtomically } from '../../core/atomic.ts';
import { tryParseJson } from '../../core/json.ts';
import { type ExecutionOptions, notice } from '../../core/options.ts';
import { asProse, codeBlock, codeSpan, excerpt, proseWithCode } from '../../core/text.ts';

const LONGEST_PATCH_LINES = 120;
const WRITTEN_HASH = 'analysis/reply.sha256';
const ASKS: Record<string, string> = {
  error_traceback: 'The whole error',
  code_snippet: 'The code that fails',
  source_file: 'The files that your code imports',
  sdk_versions: 'Your package versions',
  runtime_version: 'Your runtime',
  request_payload: 'What your program sent',
  credentials_scope: 'What your key may do',
  reproduction_frequency: 'How often it happens',
  network_topology: 'Your network',
  timing_config: 'Your timeout settings',
  retry_config: 'Your retry settings',
  response_body: 'What the server answered',
  no_matching_fault: 'Everything from one failing run',
};

// `reply.md`: what can be told to the customer. It claims only what a run showed.

export function replyToRefusal({ missing, diagnosis }: Refusal): string {
  const guess = diagnosis
    ? [`A possible cause, which we have not been able to test: ${proseWithCode(diagnosis.text)}`]
    : [];
  // Those are our gaps, and nothing that the customer can send.
  const asks = missing.filter(({ kind }) => !kind.startsWith('unsupported_'));
  if (asks.length === 0) return letter('We have what we need from you, and are looking into it.', ...guess);
  const items = asks.map(
    ({ kind, why, how_to_collect }, i) =>
      `${i + 1}. **${ASKS[kind] ?? 'More detail'}.** ${asProse(toCustomer(why))}\n   ${how_to_collect}`,
  );
  return letter(
    'We could not reproduce the problem from what we have so far. Could you send us the following?',
    items.join('\n'),
    ...guess,
    'Please send text and not screenshots, and take any passwords and keys out first.',
  );
}

export async function writeReply(out: string, verdict: Verdict, options: ExecutionOptions): Promise<void> {
  const fixture = tryParseJson(await readIn(out, PATHS.fixture), fixtureSchema);
  await saveReply(out, replyToVerdict(verdict, await readIn(out, PATHS.patch), fixture), options);
}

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

/** The patch is offered only where it was proven. */
function replyToVerdict(verdict: Verdict, patch: string | undefined, fixture: Fixture | undefined): string {
  const { result, reproduced, pre, oracle, guards } = verdict;
  const observed = pre.find((run) => run.observed)?.observed;
  if (!reproduced || !observed) return letter('We have your files, and are still working on reproducing the problem.');
  const error = codeSpan(
    `${observed.exception_type}: ${excerpt(observed.message.replace(/\s+/g, ' ').replace(/\S*\/(scenario-\w+|repro)\//g, ''))}`,
  );
  const isPartlyOurs = guards.some(({ name, status }) => name === 'customer_code' && status === 'flagged');
  const faulty = [
    ...(fixture?.routes.filter(({ script }) => script.some(({ fault }) => fault)) ?? []),
    ...(fixture?.connections ?? []),
  ];
  const guess = faulty.some(({ source }) => source.kind === 'inferred')
    ? ' We had to guess what the server did, so your case may differ.'
    : '';
  const seen = `${isPartlyOurs ? 'We filled in the code that we did not have, ran it' : 'We ran your code as you sent it'}, and saw the same error: ${error}.${guess || triggerOf(verdict, fixture)}`;
  if (result !== 'VERIFIED' || patch === undefined)
    return letter(seen, 'We do not have a tested fix yet, and will write again when we do.');
  const outcome =
    oracle === 'reference'
      ? 'it gives the same result as when nothing goes wrong'
      : 'the error no longer occurs in our test';
  // Their own paths, and not the lock that we made.
  const own = patch
    .split(/^(?=--- (?:a\/repro\/|\/dev\/null))/m)
    .filter((file) => !/^--- a\/repro\/package-lock\.json/.test(file));
  const lines = own
    .join('')
    .replace(/^(--- a|\+\+\+ b)\/repro\/(app\/)?/gm, '$1/')
    .replace(/^[-+ ] +--hash=.*\n/gm, '')
    .split('\n');
  const change = lines.length <= LONGEST_PATCH_LINES ? codeBlock(lines.join('\n')) : 'The change is attached.';
  return letter(
    `${seen} With this change, ${outcome}:`,
    change,
    'Please try it on your side, and tell us how it goes.',
  );
}

/** Only a status from the customer's own traffic, and only where the code passed against a healthy server. */
function triggerOf({ control, guards }: Verdict, fixture: Fixture | undefined): string {
  const isMet = guards.some(({ name, status }) => name === 'fault_met' && status === 'passed');
  if (!control || control.pre.reason || !isMet || fixture?.connections?.length) return '';
  const triggers = new Set(
    fixture?.routes.flatMap(({ match: { method, path }, script }) =>
      script.flatMap(({ fault }) => {
        const status = /^http_([45]\d\d)$/.exec(fault ?? '')?.[1];
        if (!fault) return [];
        return status && method && path ? `${codeSpan(`${method} ${path}`)} is answered with status ${status}` : '';
      }),
    ),
  );
  const [trigger] = triggers;
  return trigger && triggers.size === 1 ? ` It happens when ${trigger}, and not when the server is healthy.` : '';
}

function letter(...paragraphs: string[]): string {
  return `${['Hello,', 'Thank you for your report.', ...paragraphs].join('\n\n')}\n`;
}

function toCustomer(why: string): string {
  return why
    .replace('which no input holds', 'which we do not have')
    .replace(/\b([Nn])o input\b/g, '$1othing that you sent');
}
