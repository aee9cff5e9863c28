// The reply to a ticket that was refused. A refusal's `why` is for the engineer, and is never passed on.
import { isOurLimit, type Missing, type Refusal } from '../../bundle/refusal.ts';
import { codeBlock, codeSpan, proseWithCode } from '../../core/text.ts';
import { letter, THANKS } from './reply.ts';

const ASKS: Record<string, string> = {
  error_traceback: 'The whole error',
  code_snippet: 'The code that fails',
  source_file: 'The files that your code imports',
  private_package: 'Your own packages',
  sdk_versions: 'Your package versions',
  runtime_version: 'Your runtime',
  request_payload: 'What your program sent',
  credentials_scope: 'What your key may do',
  reproduction_frequency: 'How often it happens',
  network_topology: 'Your network',
  timing_config: 'Your timeout settings',
  retry_config: 'Your retry settings',
  response_body: 'What the server answered',
};

const LIMITS: Record<string, string> = {
  unsupported_language: 'cannot run programs in your language',
  unsupported_runtime: 'cannot run code in the environment that yours runs in',
  unsupported_protocol: 'cannot simulate the service that your program talks to',
};

/** Whether a recording supplies it, or makes it needless. */
export function isRecordable({ kind }: Missing): boolean {
  return !['credentials_scope', 'private_package'].includes(kind);
}

/** `written` are an author's own questions, which are asked even beside a recording. */
export function replyToRefusal({ missing, recorder, diagnosis }: Refusal, written: Missing[] = []): string {
  const guess = diagnosis
    ? [`A possible cause, which we have not been able to test: ${proseWithCode(diagnosis.text)}`]
    : [];
  const isAsked = (each: Missing): boolean =>
    written.includes(each) || !(each.kind === 'no_matching_fault' || (recorder && isRecordable(each)));
  const asks = isOurLimit(missing) ? [] : missing.filter(isAsked);
  if (!recorder && asks.length === 0) return letter(`${THANKS} ${askNothing(missing)}`, ...guess);
  const items = asks.map(
    ({ kind, how_to_collect }, at) => `${at + 1}. **${ASKS[kind] ?? 'More detail'}.** ${how_to_collect}`,
  );
  const list = [
    `Could you ${recorder ? 'also ' : ''}send us the following?`,
    items.join('\n'),
    'Please send text and not screenshots, and take any passwords and keys out first.',
  ];
  return letter(
    `${THANKS} We have not been able to reproduce the problem from what we have so far.`,
    ...guess,
    ...(recorder ? askForRecording(recorder, missing) : []),
    ...(asks.length > 0 ? list : []),
  );
}

function askNothing(missing: Missing[]): string {
  const limit = LIMITS[missing[0]?.kind ?? ''];
  const why = limit ? `, because our automated tests ${limit}. That limit is ours` : '';
  return `We have not reproduced the problem yet${why}. You need not send anything more for now: we will look into it by hand, and write again.`;
}

function askForRecording({ file, entry, command }: NonNullable<Refusal['recorder']>, missing: Missing[]): string[] {
  const lacks = (wanted: string): boolean => missing.some(({ kind }) => kind === wanted);
  const how = entry
    ? `next to ${codeSpan(entry)}, and start your program from that folder like this, with its usual arguments`
    : `in your project's folder, and start your program like this, with your own start file in place of ${codeSpan(command.split(' ').at(-1) ?? '')}`;
  const isUntold = lacks('error_traceback') && !lacks('no_matching_fault');
  return [
    `A recording of one failing run would show us what is missing. Please save the attached ${codeSpan(file)} ${how}:`,
    codeBlock(command),
    ...(entry ? [] : ['If your program is started in another way, tell us how, and we will adapt the command.']),
    'Let it run until the problem appears, however long that takes. When the program crashes or logs an error, a file named `faultcase-recording-*.json` is written. If it hangs or misbehaves with no error, stop it with Ctrl-C to get the file.',
    "The file holds the error, the program's last output, its versions, the source and data files involved, the environment variables that it uses, and its last HTTP requests and responses. The credentials that the recorder recognises are replaced on your machine, and it sends nothing anywhere. The responses may hold your data, so please look through the file, and then send it to us.",
    ...(isUntold ? ['Please also tell us what you expected to happen, and what happens instead.'] : []),
  ];
}
