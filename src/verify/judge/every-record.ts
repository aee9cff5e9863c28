// Code that was written to go through a list must still do so, and a list that we made up has only one record.
import type { Server } from '../../bundle/fixture.ts';
import type { Effects } from './effects.ts';
import { doubt, type Finding } from './finding.ts';
import { isCopy } from './other-values.ts';
import { outputAndRequests } from './requests.ts';
import { mapReplies, mapResponse } from './servers.ts';
import type { Subject } from './subject.ts';
import { quote, wordsOf } from './text.ts';

const LOOPS = ['for', 'forEach', 'map'];

/** The server with each of its streams as a list of messages, so that it can be made longer as any list is. */
export function withStreamsAsLists({ server, requests }: Effects): Server {
  const streams = new Set(requests.flatMap(({ shape, route }) => (shape?.gives_stream ? route : [])));
  return mapReplies(server, (reply, route) =>
    mapResponse(reply, (response) =>
      streams.has(route) && response.json !== undefined ? { ...response, json: [response.json].flat() } : response,
    ),
  );
}

/** `varied` is a run of the patched code with more records in every list. */
export function stopsAtFirstRecord({ wording }: Subject, varied: Effects): Finding[] {
  const loops = LOOPS.filter((word) => wordsOf(wording.before).includes(word));
  const wantsFirst = wording.before.includes('[0]') && !loops.some((word) => wording.removed.has(word));
  if (loops.length === 0 || wantsFirst || varied.ended !== 'cleanly') return [];
  const output = outputAndRequests(varied).join('\n');
  const listed = varied.received.filter(({ shape, value }) => shape?.endsWith('[]string') && value.length > 3);
  // The letter that is not ASCII may be shown as an escape.
  const shown = listed.filter(({ value }) => output.includes(value.replace(/\u00e9$/, '')));
  const hasCopy = (keys: string[]): boolean =>
    listed.some((leaf) => leaf.keys.join() === keys.join() && isCopy(leaf.value));
  const first = shown.find(({ keys }) => hasCopy(keys));
  if (!first || shown.some(({ value }) => isCopy(value))) return [];
  return [doubt(`it gives ${quote(first.value)} from the first record of a list, and nothing from the later ones`)];
}
