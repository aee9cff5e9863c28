import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { streamOf } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import { cachedArchive } from '../archive-cache.ts';
import type { FetchOptions } from '../authoring.ts';
import { DATINGS } from '../dating.ts';
import { RESOLUTION_AGE_MS } from '../registry-cache.ts';
import { Unresolvable } from '../unresolvable.ts';
import { cachedPipAnswer } from './pip.ts';
import { type Download, type Downloaded, runDownload } from './pip-download.ts';
import type { Sdist } from './sdist.ts';
import { type Wheel, wheelOf } from './wheel.ts';
import { cacheWheel } from './wheel-cache.ts';

const MOST_BUILDS = 12;
const answerSchema = z.object({
  wheels: z.array(z.tuple([z.string(), z.string().regex(/^[0-9a-f]{64}$/)])),
  datings: z.record(z.string(), z.enum(DATINGS)),
});

/** Throws `ContentError` with the reason why it could not. */
export type WheelBuilder = (sdist: Sdist) => Promise<Wheel>;

/** The wheels that pip resolves to, or lately did. With no `build`, a package that has no wheel cannot be had. */
export async function downloadWheels(
  download: Download,
  options: FetchOptions,
  build?: WheelBuilder,
): Promise<Downloaded> {
  if (options.offline) return downloadBuilding(download, options, build);
  const { offered = [] } = download;
  const cached = await cachedPipAnswer({ ...download, offered: offered.map(identify) });
  const earlier = await cached.read(answerSchema, RESOLUTION_AGE_MS);
  const found = await Promise.all((earlier?.wheels ?? []).map((each) => findWheel(each, offered)));
  const wheels = found.filter((wheel) => wheel !== undefined);
  if (earlier && wheels.length === found.length) return { wheels, datings: earlier.datings };
  const fetched = await downloadBuilding(download, options, build);
  await cached.write({ ...fetched, wheels: fetched.wheels.map(identify) });
  return fetched;
}

async function downloadBuilding(download: Download, options: FetchOptions, build?: WheelBuilder): Promise<Downloaded> {
  const offered = [...(download.offered ?? [])];
  // pip asks for a package once at most, whatever became of its build.
  const tried: string[] = [];
  const reasons: string[] = [];
  for (;;) {
    const result = await runDownload({ ...download, offered }, tried, options).catch((error) => {
      if (!(error instanceof Unresolvable)) throw error;
      throw new Unresolvable([error.message, ...reasons].join('. '), error.blamed, error.isUnknown);
    });
    if ('wheels' in result) return result;
    tried.push(result.sdist.name);
    if (!build || tried.length > MOST_BUILDS) continue;
    try {
      const { filename, file } = await build(result.sdist);
      offered.push(await cacheWheel(filename, await buffer(streamOf(file))));
    } catch (error) {
      if (!(error instanceof ContentError)) throw error;
      reasons.push(`${result.sdist.filename} could not be built: ${error.message}`);
    }
  }
}

function identify({ filename, file }: Wheel): [filename: string, sha256: string] {
  return [filename, file.sha256];
}

async function findWheel([filename, hex]: [string, string], offered: Wheel[]): Promise<Wheel | undefined> {
  const own = offered.find(({ file }) => file.sha256 === hex);
  const file = own?.file ?? (await cachedArchive({ algorithm: 'sha256', hex }));
  return file && wheelOf(filename, file);
}
