// A recording is taken apart into the files that a complete ticket would have, so that each is scrubbed as its kind is.
import { posix } from 'node:path';
import { parseVersioned } from '../../../bundle/format.ts';
import { type Recording, recordedRunSchema, recordingSchema } from '../../../bundle/recording.ts';
import { ContentError, usageError } from '../../../core/errors.ts';
import { formatJson } from '../../../core/json.ts';

export const RECORDED = {
  run: 'recording/run.json',
  log: 'recording/output.log',
  runtime: 'recording/version.txt',
  lock: 'recording/packages.lock',
};

/** A trace of some other error, which must not be taken for the failure. */
const OF_TRACE = /^(?:[ \t].*|Traceback .*|.*\\n +(?:at |File ).*)\n/gm;

export function looksLikeRecording(name: string, head: string): boolean {
  return (
    /^faultcase-recording-.*\.json$/.test(posix.basename(name)) || /^\s*\{\s*"recorded_by"\s*:\s*"faultcase"/.test(head)
  );
}

export function parseRecording(name: string, text: string): Recording {
  try {
    return parseVersioned(name, Buffer.from(text), recordingSchema);
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    throw usageError(`The recording is damaged. ${error.problems[0]}.`, 'Ask for the file again, as an attachment.');
  }
}

/** By name. The sources keep their places. */
export function partsOf(recording: Recording): Record<string, string> {
  const { language, runtime_version: version, output, error, sources } = recording;
  const printed = `${output}\n`.replace(OF_TRACE, '').trimEnd();
  return {
    ...sources,
    [RECORDED.run]: formatJson(recordedRunSchema.parse(recording)),
    [RECORDED.log]: `${[printed, error?.trimEnd()].filter(Boolean).join('\n')}\n`,
    [RECORDED.runtime]: `Date: ${new Date(recording.failed_at).toISOString()}\n${language === 'node' ? 'Node.js v' : 'Python '}${version}\n`,
    [RECORDED.lock]: language === 'node' ? npmLock(recording) : pythonLock(recording),
  };
}

function npmLock({ packages }: Recording): string {
  // The first of a name is the project's own copy.
  const entries = packages.map(({ name, version }, at) => {
    const isFirst = packages.findIndex((each) => each.name === name) === at;
    return [`${isFirst ? '' : `node_modules/${at}/`}node_modules/${name}`, { version }];
  });
  return formatJson({ lockfileVersion: 3, packages: Object.fromEntries(entries) });
}

function pythonLock({ packages }: Recording): string {
  const tables = packages.map(
    ({ name, version }) => `[[package]]\nname = ${JSON.stringify(name)}\nversion = ${JSON.stringify(version)}\n`,
  );
  return `version = 1\n${tables.join('')}`;
}
