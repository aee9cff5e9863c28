import type { Verdict } from '../../bundle/verdict.ts';
import { ContentError } from '../../core/errors.ts';
import { type ExecutionOptions, notice } from '../../core/options.ts';
import { excerpt } from '../../core/text.ts';
import type { PinSearch } from '../fix/pins.ts';
import type { GivenFix } from './fix.ts';
import { type PinStory, pinOf } from './pin-analysis.ts';

/** Writes the bundle, with this fix and this account of the search, and verifies it. */
type Deliver = (fix: GivenFix | undefined, story: PinStory) => Promise<Verdict>;

/** Delivers the bundle with the pin that a search found. Nobody asked for it, so one that proves wrong is taken out. */
export async function offerPin(search: PinSearch, deliver: Deliver, options: ExecutionOptions): Promise<Verdict> {
  const pin = pinOf(search);
  if (!pin) {
    if (search.stopped) notice(options, `The search for a version that passes ended early. ${search.stopped}`);
    return deliver(undefined, search);
  }
  const name = `${pin.name} ${pin.version}`;
  notice(options, `Found a fix to verify: pin ${name}.`);
  let dropped: string;
  try {
    const verdict = await deliver({ name, edits: { files: new Map(), versions: { [pin.name]: pin.version } } }, search);
    if (['VERIFIED', 'FAILED_UNPROVEN', 'INFRA_ERROR'].includes(verdict.result)) return verdict;
    dropped = verdict.reason;
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    dropped = error.message;
  }
  notice(options, `The pin to ${name} was dropped. ${dropped}`);
  return deliver(undefined, { ...search, dropped: excerpt(dropped, 400) });
}
