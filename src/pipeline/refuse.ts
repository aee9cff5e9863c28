import { posix } from 'node:path';
import { FORMAT_VERSION } from '../bundle/format.ts';
import { PATHS } from '../bundle/layout.ts';
import { isOurLimit, type Missing, type Refusal } from '../bundle/refusal.ts';
import { formatJson } from '../core/json.ts';
import { RECORDERS, readRecorder } from '../ecosystem/recorders.ts';
import { isRecordable } from './emit/refusal-reply.ts';
import { signatureOf } from './log-failure.ts';
import type { Evidence } from './ticket/evidence.ts';
import { browserLimit } from './ticket/gate/browser.ts';
import { withOtherGaps } from './ticket/gate/gaps.ts';
import type { Refused } from './ticket/gate/refusal.ts';

/** What a refusal may leave beside its reply. */
export const REFUSAL_FILES: string[] = [PATHS.refusal, ...Object.values(RECORDERS).map(({ fileName }) => fileName)];

const ANY_ENTRY: Record<string, string> = { node: 'your-script.js', python: 'your_script.py' };

/** `missing_info.json`, from what one stage found to be missing. */
export function composeRefusal({ missing: found, hypotheses }: Refused, evidence: Evidence | undefined): Refusal {
  const foreign = evidence?.foreign?.failure;
  const missing = evidence ? allThatIsMissing(found, evidence) : found;
  // The gaps that are only added would not call for a recording by themselves.
  const wouldHelp = evidence && !evidence.recording && !isOurLimit(missing) && found.some(isRecordable);
  return {
    format_version: FORMAT_VERSION,
    reproducible: false,
    missing,
    hypotheses,
    ...(wouldHelp && { recorder: recorderFor(evidence) }),
    ...(foreign && { signature: signatureOf(foreign) }),
  };
}

/** By name, `missing_info.json` and any recorder that it names. */
export async function refusalFiles(refusal: Refusal): Promise<Record<string, string>> {
  const files = { [PATHS.refusal]: formatJson(refusal) };
  const [language] = Object.entries(RECORDERS).find(([, { fileName }]) => fileName === refusal.recorder?.file) ?? [];
  return language && refusal.recorder ? { ...files, [refusal.recorder.file]: await readRecorder(language) } : files;
}

function allThatIsMissing(found: Missing[], evidence: Evidence): Missing[] {
  if (isOurLimit(found)) return found.filter((each) => isOurLimit([each]));
  if (!evidence.recording) {
    const limit = browserLimit(evidence);
    return limit ? [limit] : withOtherGaps(found, evidence);
  }
  // It holds the program, and where that was when it stopped.
  const unexplained = found.filter(({ kind }) => ['no_matching_fault', 'source_file'].includes(kind));
  return unexplained.length > 0 ? unexplained : found;
}

function recorderFor(evidence: Evidence): Refusal['recorder'] {
  const language = evidence.authoring?.ecosystem.language ?? '';
  const recorder = RECORDERS[language];
  const entry = entryIn(evidence);
  return (
    recorder && { file: recorder.fileName, entry, command: recorder.commandFor(entry ?? ANY_ENTRY[language] ?? '') }
  );
}

/** Only where the trace starts at the top level of a file that the runtime can start, with a name that is safe to paste. */
function entryIn({ failure, authoring }: Evidence): string | undefined {
  const frames = failure?.frames ?? [];
  const at = frames.findIndex((frame) => authoring?.ownerOf(frame).kind !== 'runtime');
  const first = frames[at];
  if (!first || authoring?.ownerOf(first).kind !== 'app') return undefined;
  const isStarted = first.name === '<module>' || frames.slice(0, at).some(({ path }) => path.includes('run_main'));
  const name = posix.basename(first.path);
  return isStarted && /^\w[\w.-]*\.([cm]?js|py)$/.test(name) ? name : undefined;
}
