import { readdir, readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { z } from 'zod';
import { tryParseJson } from '../../../core/json.ts';
import { packagePath } from '../../../core/paths.ts';
import type { Exchange } from '../../ticket/har.ts';
import { isOwnServer } from '../../ticket/traffic/recorded.ts';
import { type Conversation, exchangesIn } from './http-stream.ts';

/** A line that a tap writes: the time in milliseconds, a connection's number, what happened, and its bytes or port. */
const eventSchema = z.tuple([
  z.number(),
  z.int(),
  z.enum(['http', 'https', 'sent', 'received', 'listens']),
  z.string(),
]);

/** The variables under which Node and Python copy their HTTP traffic into `folder`, and change none of it. */
export function tapVariables(env: Record<string, string>, folder: string): Record<string, string> {
  const tap = JSON.stringify(packagePath('templates', 'node', 'record', 'tap.cjs'));
  return {
    FAULTCASE_TAP: folder,
    NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} --require ${tap}`,
    PYTHONPATH: [packagePath('templates', 'python', 'record'), env.PYTHONPATH].filter(Boolean).join(delimiter),
  };
}

/** In the order in which they were asked for. A server that the command itself started will be there again. */
export async function readRecording(folder: string): Promise<Exchange[]> {
  const conversations = new Map<string, Conversation>();
  const ownPorts = new Set<string>();
  for (const file of await readdir(folder)) {
    for (const line of (await readFile(join(folder, file), 'latin1')).split('\n')) {
      const [at = 0, id, kind, value = ''] = tryParseJson(line, eventSchema) ?? [];
      const key = `${file} ${id}`;
      if (kind === 'listens') ownPorts.add(value);
      else if (kind === 'http' || kind === 'https') conversations.set(key, { scheme: kind, sent: [], received: [] });
      else if (kind) conversations.get(key)?.[kind].push({ at, bytes: Buffer.from(value, 'base64') });
    }
  }
  return [...conversations.values()]
    .flatMap(exchangesIn)
    .sort((a, b) => a.at - b.at)
    .map(({ exchange }) => exchange)
    .filter(({ url }) => !isOwnServer(url, [...ownPorts]));
}
