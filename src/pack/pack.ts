import { createWriteStream } from 'node:fs';
import { rename, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { Checksum } from '../bundle/archive/checksum.ts';
import { pathProblems, withIndex } from '../bundle/archive/format.ts';
import type { CarriedImage } from '../bundle/archive/images.ts';
import { withUnpacked } from '../bundle/archive/open.ts';
import { pastLimit } from '../bundle/archive/read.ts';
import { checkedTarOf } from '../bundle/archive/write.ts';
import { isClassic } from '../bundle/classic.ts';
import { externalImages, platformNamed } from '../bundle/dockerfile.ts';
import { ARCHIVE, PATHS } from '../bundle/layout.ts';
import { requireOutsideBundles } from '../bundle/overwrite.ts';
import { readManifest } from '../bundle/read.ts';
import { filterTree, mergeTrees, readText, subtree, type Tree } from '../bundle/tree.ts';
import { ContentError, infrastructureError, isInfrastructure, usageError } from '../core/errors.ts';
import { isPastBundleLimit } from '../core/limits.ts';
import { type ExecutionOptions, notice, step } from '../core/options.ts';
import { contains, realPlace } from '../core/paths.ts';
import { withScratch } from '../core/scratch.ts';
import { credentialsIn, requireNoneLive } from '../pipeline/capture/secrets.ts';
import { ownFiles } from '../pipeline/emit/secrets.ts';
import { imageToCarry } from '../runner/save-image.ts';
import { Scrubber } from '../scrub/scrubber.ts';
import { readContents } from './contents.ts';
import { replayScript } from './script.ts';
import { type Summary, summarise } from './summary.ts';

export interface PackOptions extends ExecutionOptions {
  out: string;
  force?: boolean;
  /** False leaves the base images out. */
  image?: boolean;
  includePrivate?: boolean;
}

export interface Packed extends Summary {
  /** Of the file that was written. */
  bytes: number;
  sha256: string;
}

/** Writes a bundle or a suite as one file. Throws `ContentError` for one that is malformed. */
export async function packArchive(source: string, given: PackOptions): Promise<Packed> {
  const target = await placeFor(source, given);
  return withUnpacked(source, given, async (folder, options) => {
    step(options, 'Reading the files');
    const { kind, files, bundles } = await readContents(folder, options);
    ContentError.throwIfAny(pathProblems([ARCHIVE.index, ...files.keys()]));
    await requireShareable(bundles, options);
    for (const bundle of bundles) await requireNoKeys(bundle, options);
    if (bundles.some(isClassic))
      notice(options, 'A classic bundle vendors nothing, so its build still needs a network.');
    // Beside the output, since a temporary folder may be memory.
    return withScratch(async (scratch) => {
      const images = options.image === false ? [] : await baseImages(bundles, scratch, options);
      const content = new Map(files).set(ARCHIVE.script, await replayScript());
      for (const image of images)
        for (const [hash, file] of await image.files()) content.set(ARCHIVE.images + hash, file);
      const entries = images.map(({ entry }) => entry);
      const archive = withIndex(content, kind, entries);
      const { size, sha256 } = await write(archive, join(scratch, 'archive'), options);
      await rename(join(scratch, 'archive'), target);
      return { ...summarise(options.out, kind, archive.size, images), bytes: size, sha256 };
    }, dirname(target));
  });
}

async function placeFor(source: string, { out, force }: PackOptions): Promise<string> {
  const [there, target] = [await stat(out).catch(() => undefined), await realPlace(out)];
  if ((there && !there.isFile()) || /[\\/]$/.test(out))
    throw usageError(`${out} is not a regular file.`, 'Give -o the name of the archive.');
  if (/\.(zip|7z|rar|xz|bz2|zst)$/i.test(out))
    throw usageError(`${out} would hold a tar, which its name does not say.`, 'End the name in .tgz or .tar.');
  if (contains(await realPlace(source), target))
    throw usageError(`${out} is, or is inside, what is being packed.`, 'Give -o a file somewhere else.');
  await requireOutsideBundles(out);
  if (there && !force) throw usageError(`${out} already exists.`, 'Add --force to replace it.');
  return target;
}

async function requireShareable(bundles: Tree[], { includePrivate }: PackOptions): Promise<void> {
  const manifests = await Promise.all(bundles.filter((tree) => tree.has(PATHS.manifest)).map(readManifest));
  const names = new Set(manifests.flatMap((each) => each.private_packages ?? []).map(({ name }) => name));
  if (names.size === 0 || includePrivate) return;
  throw usageError(
    `The archive would hold ${[...names].join(' and ')}, which may be private. Nothing was written.`,
    'Add --include-private to allow that.',
  );
}

/** A bundle may have been edited since it was scrubbed, and an archive holds it as it is. */
async function requireNoKeys(bundle: Tree, { scrub }: PackOptions): Promise<void> {
  const own = ownFiles(bundle);
  // `scrub.allow` names files as the project does.
  const files = mergeTrees(
    filterTree(own, (path) => !path.startsWith(PATHS.app)),
    subtree(own, PATHS.app),
  );
  requireNoneLive((await credentialsIn(files, new Scrubber(scrub), scrub, true)).live);
}

async function baseImages(bundles: Tree[], scratch: string, options: PackOptions): Promise<CarriedImage[]> {
  const platforms = new Map<string, string | undefined>();
  for (const tree of bundles) {
    const dockerfile = await readText(tree, PATHS.dockerfile);
    for (const reference of externalImages(dockerfile))
      platforms.set(reference, platformNamed(dockerfile, reference) ?? options.platform);
  }
  const images: CarriedImage[] = [];
  for (const reference of [...platforms.keys()].sort()) {
    const platform = platforms.get(reference);
    const image = await imageToCarry(reference, scratch, { ...options, platform }).catch((error) => {
      if (!isInfrastructure(error)) throw error;
      const hint = 'Pack on a machine whose engine has or can pull the base image, or leave it out with --no-image.';
      throw infrastructureError(error.message, hint, error);
    });
    images.push(image);
  }
  return images;
}

async function write(archive: Tree, path: string, options: PackOptions): Promise<{ size: number; sha256: string }> {
  const bytes = [...archive.values()].reduce((sum, { size }) => sum + size, 0);
  if (isPastBundleLimit(bytes, archive.size))
    throw usageError(
      `${pastLimit(options.out).message}.`,
      'Leave the images out with --no-image, or pack fewer cases.',
    );
  step(options, `Writing ${basename(options.out)}`);
  const [tar, sum, { signal }] = [checkedTarOf(archive, ARCHIVE.index), new Checksum(), options];
  const summed = (chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> => sum.through(chunks);
  if (/\.t?gz$/i.test(options.out)) await pipeline(tar, createGzip(), summed, createWriteStream(path), { signal });
  else await pipeline(tar, summed, createWriteStream(path), { signal });
  return sum.result();
}
