// Whether two failures from anywhere are one bug. A run is held to its signature more strictly, by `compareFailure`.
import {
  alignFrames,
  type Comparison,
  compareLogged,
  compareSignatures,
  type FieldComparison,
  isSameType,
  isSubsequence,
  type LoggedFailure,
} from './compare.ts';
import { type Frame, type Signature, type Site, siteIn } from './failure.ts';
import { compareFunctions } from './same-function.ts';
import { compareSpots } from './same-spot.ts';
import { type Certainty, type Finding, isBuilt } from './sites.ts';

/** A logger may leave these out. */
const OPTIONAL = ['code', 'status', 'causes'];
/** These depend on how the program was built and called. */
const OF_PLACE = ['frames', 'position'];

export interface Likeness extends Comparison, Certainty {}

/** By the comparator that the signature names. `site` is the failure's own. */
export function sameBug(signature: Signature, failure: LoggedFailure, site: Site | undefined): Likeness {
  const strict = compareLogged(signature, withTypeOf(signature, failure, site));
  return bySites(strict, signature, failure.frames, site);
}

/** The same, where neither side has an observed failure. */
export function sameSignature(a: Signature, b: Signature): Likeness {
  return bySites(compareSignatures(a, b), a, b.top_frames, siteIn(b));
}

/** Whether `sameBug` can say yes. It compiles no pattern, so it is quick. */
export function mayBeSameBug(signature: Signature, failure: LoggedFailure, site: Site | undefined): boolean {
  if (!isSameType(signature, withTypeOf(signature, failure, site))) return false;
  const known = siteIn(signature);
  if (known && site) return compareFunctions(signature, failure.frames, known, site).matches;
  return isSubsequence(signature, alignFrames(signature, failure.frames));
}

/** A bundler renames a class whose name is taken: `_ApiError`, `ApiError$1`, `ApiError2`. */
function withTypeOf(signature: Signature, failure: LoggedFailure, site: Site | undefined): LoggedFailure {
  const known = siteIn(signature);
  if (!known || !site) return failure;
  const added = isBuilt(known) === isBuilt(site) ? /\$\d+$/ : /^_|\$?\d$/g;
  const isRenamed = failure.exception_type.replace(added, '') === signature.exception_type.replace(added, '');
  return isRenamed ? { ...failure, exception_type: signature.exception_type } : failure;
}

function bySites(strict: Comparison, signature: Signature, frames: Frame[], seen: Site | undefined): Likeness {
  const known = siteIn(signature);
  if (!known || !seen) return { ...strict, ...certaintyOf(strict.fields, [byFramesAlone(strict, signature)]) };
  const place = compareFunctions(signature, frames, known, seen);
  const spots = place.matches && !place.isInlined ? compareSpots(known, seen, signature.message_regex) : [];
  const findings = [...spots, place, ...compareDetails(known, seen)];
  const fields = strict.fields
    .filter(({ field, observed }) => !OPTIONAL.includes(field) || observed !== 'none')
    .map((each) => (each.field === 'frames' ? { ...each, matches: place.matches } : each));
  for (const { shown, matches } of findings) if (shown) fields.push({ ...shown, matches });
  return { matches: fields.every(({ matches }) => matches), fields, ...certaintyOf(fields, findings) };
}

function byFramesAlone({ matches }: Comparison, { top_frames }: Signature): Finding {
  if (!matches)
    return { matches, confidence: 'medium', basis: 'Only the frames differ, as another caller or build may.' };
  if (top_frames.length === 0) return { matches, confidence: 'low', basis: 'The signature names no function.' };
  return { matches, confidence: 'medium', basis: 'The frames agree, and the failing expression was not compared.' };
}

/** What a general message such as "fetch failed" leaves to its cause, or to the request. */
function compareDetails(known: Site, seen: Site): Finding[] {
  const depth = Math.min(known.causes?.length ?? 0, seen.causes?.length ?? 0);
  const [expected, observed] = [known, seen].map(({ causes }) => causes?.slice(0, depth).join(' > '));
  const findings = [...detail('cause_messages', expected, observed), ...detail('url', known.url, seen.url)];
  if (Boolean(known.causes) === Boolean(seen.causes)) return findings;
  return [...findings, { matches: true, confidence: 'low', basis: 'Only one of them shows what caused the error.' }];
}

function detail(field: FieldComparison['field'], expected?: string, observed?: string): Finding[] {
  if (!expected || !observed) return [];
  return [{ matches: expected === observed, shown: { field, expected, observed } }];
}

/** A difference is as sure as its best reason. Sameness is as sure as its best, unless something is in doubt. */
function certaintyOf(fields: FieldComparison[], findings: Finding[]): Certainty {
  const differing = fields.filter(({ matches }) => !matches).map(({ field }) => field);
  const telling = differing.filter((field) => !OF_PLACE.includes(field));
  if (telling.length > 0) return { confidence: 'high', basis: `They differ in ${telling.join(' and ')}.` };
  const order = differing.length > 0 ? ['high', 'medium', 'low'] : ['low', 'high', 'medium'];
  const reasons = findings.filter(({ matches }) => matches === (differing.length === 0));
  const [reason] = order.flatMap((level) => reasons.filter(({ confidence }) => confidence === level));
  const { confidence, basis } = reason as Certainty;
  return { confidence, basis };
}
