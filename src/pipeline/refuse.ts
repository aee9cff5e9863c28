import { FORMAT_VERSION } from '../bundle/format.ts';
import { isOurLimit, type Refusal } from '../bundle/refusal.ts';
import { signatureOf } from './log-failure.ts';
import type { Evidence } from './ticket/evidence.ts';
import { withOtherGaps } from './ticket/gate/gaps.ts';
import type { Refused } from './ticket/gate/refusal.ts';

/** `missing_info.json`, from what one stage found to be missing. */
export function composeRefusal({ missing, hypotheses }: Refused, evidence: Evidence | undefined): Refusal {
  const foreign = evidence?.foreign?.failure;
  return {
    format_version: FORMAT_VERSION,
    reproducible: false,
    missing: evidence && !isOurLimit(missing) ? withOtherGaps(missing, evidence) : missing,
    hypotheses,
    ...(foreign && { signature: signatureOf(foreign) }),
  };
}
