import type { ScrubSettings } from '../core/options.ts';
import { looksLive } from './live.ts';
import { Scrubber } from './scrubber.ts';

/**
 * The last step for a report, and for a result that a model reads. They quote code, paths and a bundle's stand-ins,
 * which their readers act on, so only a credential that looks live is replaced.
 */
export function lastScrubber(settings: ScrubSettings | undefined): Scrubber {
  const scrubber = new Scrubber(settings);
  scrubber.spares = (found) => !looksLive(found);
  return scrubber;
}
