import { createInterface } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';

const LOG_KEPT = 8000;

export interface Outcome {
  imageId?: string;
  error?: string;
  /** The end of what the steps printed. */
  log: string;
}

/** Reads a build's or a pull's stream to its end. A failed one still answers 200, with the error inside. */
export async function readProgress(stream: NodeJS.ReadableStream): Promise<Outcome> {
  const outcome: Outcome = { log: '' };
  const lines = createInterface({ input: stream, crlfDelay: Number.POSITIVE_INFINITY });
  for await (const line of lines) {
    if (line.trim() === '') continue;
    const event = JSON.parse(line);
    outcome.imageId = event.aux?.ID ?? outcome.imageId;
    outcome.error = event.errorDetail?.message ?? event.error ?? outcome.error;
    outcome.log = (outcome.log + stripVTControlCharacters(event.stream ?? '')).slice(-LOG_KEPT);
  }
  return outcome;
}
