import { stat } from 'node:fs/promises';
import { sha256 } from '../bundle/tree.ts';
import { usageError } from '../core/errors.ts';
import type { ExecutionOptions } from '../core/options.ts';
import { stem } from '../core/text.ts';
import type { Authoring } from '../ecosystem/authoring.ts';
import { deriveSignature } from '../signature/derive.ts';
import type { Failure, Frame, Signature } from '../signature/failure.ts';
import type { Trace } from '../signature/trace.ts';
import { projectRoot } from './draft/app.ts';
import { listInputs } from './intake/files.ts';
import { scanText } from './intake/scan.ts';

export interface LogFailure {
  language: string;
  failure: Failure;
  /** The same for the same bug on any machine. */
  fingerprint: string;
  signature: Signature;
}

/** The failure in a log, or in a folder of a ticket's files. Undefined where there is none. */
export async function readLogFailure(path: string, options: ExecutionOptions): Promise<LogFailure | undefined> {
  const { files } = await listInputs([path], undefined, options.maxInputBytes);
  const texts = files.filter(({ encoding }) => encoding);
  if (texts.length === 0 && (await stat(path)).isFile())
    throw usageError(`${path} is not text.`, 'Unpack it first, if it is an archive.');
  const { failures } = await scanText(texts, options.signal);
  const [best] = [...failures].sort(([, a], [, b]) => b.frames.length - a.frames.length);
  return best && describe(...best);
}

function describe(authoring: Authoring, trace: Trace): LogFailure {
  const root = projectRoot(
    trace.frames.filter((frame) => authoring.ownerOf(frame).kind === 'app'),
    trace.frames,
  );
  const frames = trace.frames.flatMap((frame): Frame[] => {
    const owner = authoring.ownerOf(frame);
    if (owner.kind === 'runtime') return [];
    const inApp = frame.path.startsWith(root) ? frame.path.slice(root.length) : frame.path.replace(/.*\//, '');
    return [[owner.kind === 'library' ? owner.module : `app/${stem(inApp)}`, frame.name]];
  });
  const content = deriveSignature('', trace, identifying(frames));
  const fingerprint = sha256(JSON.stringify(content)).slice(0, 16);
  const { type, message, code, status, causes } = trace;
  return {
    language: authoring.ecosystem.language,
    failure: { exception_type: type, message, frames, code, status, causes },
    fingerprint,
    signature: { ...content, case_id: fingerprint },
  };
}

/** The app's last file and what it called. Callers further out differ between uses, and may not be in a bundle. */
function identifying(frames: Frame[]): Frame[] {
  const innermost = frames.findLastIndex(([module]) => module.startsWith('app/'));
  let first = Math.max(0, innermost);
  while (first > 0 && frames[first - 1]?.[0] === frames[innermost]?.[0]) first--;
  while (first < innermost && frames[first]?.[1].startsWith('<')) first++;
  return frames.slice(first);
}
