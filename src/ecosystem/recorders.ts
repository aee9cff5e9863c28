import { readFile } from 'node:fs/promises';
import { packagePath } from '../core/paths.ts';

/** The file that a customer loads into their own program. */
export interface Recorder {
  fileName: string;
  /** Runs the program that starts at `entry` under it. */
  commandFor(entry: string): string;
}

export const RECORDERS: Record<string, Recorder> = {
  node: { fileName: 'faultcase-record.cjs', commandFor: (entry) => `node --require ./faultcase-record.cjs ${entry}` },
  python: { fileName: 'faultcase_record.py', commandFor: (entry) => `python faultcase_record.py ${entry}` },
};

export function readRecorder(language: string): Promise<string> {
  return readFile(packagePath('templates', language, 'recorder', (RECORDERS[language] as Recorder).fileName), 'utf8');
}
