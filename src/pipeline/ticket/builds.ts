import { fileOf } from '../../bundle/tree.ts';
import { ContentError, usageError } from '../../core/errors.ts';
import { type InputLimit, readGivenFile } from '../../core/given-file.ts';
import type { Authoring, Build } from '../../ecosystem/authoring.ts';

const PATH = /^[.~/\\]|\.(tgz|whl|tar\.gz|zip)$/i;

/** Reads what `--with` names. Throws a usage error for what is not a build in the ticket's language. */
export async function readBuilds(specs: string[], authoring: Authoring, limit: InputLimit): Promise<Build[]> {
  const builds: Build[] = [];
  for (const spec of new Set(specs)) {
    const build = PATH.test(spec) ? await fromFile(spec, authoring, limit) : fromRegistry(spec, authoring);
    // One release may come as a wheel for each platform.
    const isTwin = ({ version, archive }: Build): boolean =>
      version === build.version &&
      /\.whl$/.test(spec) &&
      archive !== undefined &&
      archive.filename !== build.archive?.filename;
    if (builds.some((each) => each.name === build.name && !isTwin(each)))
      throw usageError(`--with names two builds of ${build.name}.`, 'Give one of them.');
    builds.push(build);
  }
  return builds;
}

async function fromFile(path: string, authoring: Authoring, limit: InputLimit): Promise<Build> {
  const { name, bytes } = await readGivenFile('--with', path, limit);
  try {
    return await authoring.readBuild(name, fileOf(bytes));
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    throw usageError(`--with ${path} ${error.message}.`, `The ticket is for ${authoring.ecosystem.runtimeName}.`);
  }
}

function fromRegistry(spec: string, authoring: Authoring): Build {
  const [, given = '', version = ''] = /^(.+?)(?:@|==)v?(\d.*)$/.exec(spec) ?? [];
  const name = authoring.packageName(given);
  if (name && authoring.isExact(version)) return { name, version, provides: [name] };
  throw usageError(`--with is "${spec}"; expected ./sdk.tgz, ./sdk.whl, or PKG@VERSION with an exact version.`);
}
