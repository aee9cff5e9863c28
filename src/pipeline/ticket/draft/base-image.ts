import semver from 'semver';
import { isPinned, parseImage } from '../../../bundle/dockerfile.ts';
import { type FaultcaseError, infrastructureError } from '../../../core/errors.ts';
import { type ExecutionOptions, notice } from '../../../core/options.ts';
import type { Ecosystem } from '../../../ecosystem/ecosystem.ts';
import { type Digests, withDigestLookUp } from '../../../runner/digests.ts';

export interface BaseImage {
  /** With its digest. */
  reference: string;
  /** Of the runtime, as far as the tag says. */
  version: string;
  /** No image of `version` could be pinned, so the bundle runs on that version only outside Docker. */
  isOtherSeries?: boolean;
}

export function chooseBaseImage(ecosystem: Ecosystem, version: string, options: ExecutionOptions): Promise<BaseImage> {
  return withDigestLookUp(options, async (digests) => {
    const base = await pinBaseImage(ecosystem, version, options.baseImage, digests);
    const isUnplanned = base.isOtherSeries || (digests.problem && !options.baseImage && base.version !== version);
    const taken = `No image of ${ecosystem.runtimeName} ${version} could be looked up, so the Dockerfile names ${base.reference.split('@')[0]}.`;
    if (isUnplanned) notice(options, `${taken} ${digests.problem ?? ''}`.trim());
    return base;
  });
}

/** The user's image; else the engine's look-up of ever wider tags; else the nearest of the shipped digests. */
export async function pinBaseImage(
  ecosystem: Ecosystem,
  version: string,
  given: string | undefined,
  digests: Digests,
): Promise<BaseImage> {
  if (given) return pinGiven(ecosystem, version, given, digests);
  const parts = version.split('.');
  const series = ecosystem.series(version);
  for (let length = parts.length; length >= series.split('.').length; length--) {
    const wider = parts.slice(0, length).join('.');
    for (const tag of ecosystem.imageTags(wider)) {
      const digest = await digests.find(tag);
      if (digest) return { reference: `${tag}@${digest}`, version: wider };
    }
  }
  const wanted = semver.coerce(version) as semver.SemVer;
  const distance = (known: string): number =>
    Math.abs((semver.minor(known) - wanted.minor) * 1000 + semver.patch(known) - wanted.patch);
  const sameSeries = Object.keys(ecosystem.knownImages).filter((known) => ecosystem.series(known) === series);
  const [nearest] = sameSeries.sort((a, b) => distance(a) - distance(b));
  if (nearest) return { reference: ecosystem.knownImages[nearest] as string, version: nearest };
  // The sandbox can still run this machine's Node, and the same packages install on any other.
  if (ecosystem.language === 'node' && version === ecosystem.series(process.versions.node))
    return { reference: Object.values(ecosystem.knownImages).at(-1) as string, version, isOtherSeries: true };
  throw infrastructureError(
    `No image of ${ecosystem.runtimeName} ${series} could be pinned: no engine found one, and faultcase ships no digest for it. ${digests.problem ?? ''}`.trim(),
    'Start a Docker engine that reaches a registry, or give --base-image NAME:TAG@sha256:DIGEST.',
  );
}

async function pinGiven(ecosystem: Ecosystem, version: string, given: string, digests: Digests): Promise<BaseImage> {
  const { name, tag = '' } = parseImage(given);
  const official = parseImage(ecosystem.imageTags(version)[0] as string).name;
  const tagged = name.split('/').at(-1) === official ? /^\d+(\.\d+){0,2}/.exec(tag)?.[0] : undefined;
  const known = Object.values(ecosystem.knownImages).find((image) => image.startsWith(`${given}@`));
  const digest = isPinned(given) ? undefined : await digests.find(given);
  const reference = isPinned(given) ? given : digest ? `${given}@${digest}` : known;
  if (reference) return { reference, version: tagged ?? ecosystem.series(version) };
  throw noDigest(given, digests);
}

export function noDigest(image: string, { problem = '' }: Digests): FaultcaseError {
  return infrastructureError(
    `The digest of ${image} could not be looked up. ${problem}`.trim(),
    'Give it with its digest, as NAME:TAG@sha256:DIGEST, or start an engine that reaches its registry. For a private image, `docker login` first.',
  );
}
