// Code that was written to go through a list must still do so, and a list that we made up has only one record.
import type { Server } from '../../bundle/fixture.ts';
import type { Effects } from './effects.ts';
import { doubt, type Finding } from './finding.ts';
import { withOtherValues, withoutCopies } from './other-values.ts';
import { outputAndRequests } from './requests.ts';
import { mapReplies, mapResponse } from './servers.ts';
import type { Subject } from './subject.ts';
import { minus, quote, wordsOf } from './text.ts';
import type { Leaf } from './values.ts';
import type { Wording } from './wording.ts';

const LOOPS = ['for', 'forEach', 'map'];
const STOPS = ['break', 'return', 'next', 'slice', 'at', 'shift', 'pop', '0'];

/** The server with each of its streams as a list of messages, so that it can be made longer as any list is. */
function withStreamsAsLists({ server, requests }: Effects): Server {
  const streams = new Set(requests.flatMap(({ shape, route }) => (shape?.gives_stream ? route : [])));
  return mapReplies(server, (reply, route) =>
    mapResponse(reply, (response) =>
      streams.has(route) && response.json !== undefined ? { ...response, json: [response.json].flat() } : response,
    ),
  );
}

/** Nothing, where its result takes in both the first record of a list and those that are added after it. */
export async function skippedRecords({ runs, wording, patched }: Subject): Promise<Finding[]> {
  if (!shouldTakeAll(wording)) return [];
  const run = (isBold: boolean): Promise<Effects> =>
    runs.run('patched', withOtherValues(withStreamsAsLists(patched), { shown: '', isBold }));
  const [short, long] = await Promise.all([run(false), run(true)]);
  if (short.ended !== 'cleanly' || long.ended !== 'cleanly') return [];
  const [before = '', after = ''] = [short, long].map((each) => outputAndRequests(each).join('\n'));
  const lengthened = new Set(minus(long.received, short.received, placeOf).map(placeOf));
  const shown = short.received.filter(
    (leaf) => lengthened.has(placeOf(leaf)) && leaf.value.length > 1 && before.includes(leaf.value),
  );
  if (shown[0] && before === after)
    return [
      doubt(`it gives ${quote(shown[0].value)} from the first record of a list, and nothing from the later ones`),
    ];
  const lost = shown.find(
    ({ value, shape }) => shape?.endsWith('string') && !withoutCopies(after, value).includes(value),
  );
  return lost ? [doubt(`it no longer gives ${quote(lost.value)} once more records follow it`)] : [];
}

/** The customer's code has a loop, and if that may stop early, the patch has changed when. */
function shouldTakeAll({ before, added, removed }: Wording): boolean {
  const words = wordsOf(before);
  const mayStopEarly = before.includes('[0]') || words.includes('break');
  const isChanged = LOOPS.some((word) => removed.has(word)) || STOPS.some((word) => added.has(word));
  return LOOPS.some((word) => words.includes(word)) && (!mayStopEarly || isChanged);
}

function placeOf({ keys, shape }: Leaf): string {
  return `${keys.join('.')} ${shape}`;
}
