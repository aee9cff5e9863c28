import { posix } from 'node:path';
import { parseImage } from '../../bundle/dockerfile.ts';
import { Refused } from '../ticket/gate/refusal.ts';
import { type Capture, foldersUp, wordsOf } from './capture.ts';
import { nodePackages } from './packages/node.ts';
import type { Packages } from './packages/packages.ts';
import { pythonPackages } from './packages/python.ts';

export const PACKAGES: Packages[] = [nodePackages, pythonPackages];

const FOREIGN =
  /^(?:go|cargo|rustc|java|mvnw?|gradlew?|ruby|bundle|rake|rspec|php|phpunit|composer|perl|prove|dotnet|deno|bun|gcc|cc|cmake|ctest|make|mix|swift)$/;

/** What the command is written in. Undefined for any language but Node and Python, which needs the user's image. */
export function packagesFor(
  { command, files, folder }: Pick<Capture, 'command' | 'files' | 'folder'>,
  baseImage: string | undefined,
): Packages | undefined {
  const names = wordsOf(command).map((word) => posix.basename(word));
  const startedBy = (name: string): Packages | undefined => PACKAGES.find(({ programs }) => programs.test(name));
  const program = names.find((name) => FOREIGN.test(name) || startedBy(name));
  const named = program && startedBy(program);
  if (named) return named;
  const official = baseImage && posix.basename(parseImage(baseImage).name);
  if (official) return program ? undefined : packagesOf(official);

  const hasSource = (paths: string[]): Packages | undefined =>
    PACKAGES.find(({ authoring }) => paths.some((path) => authoring.extensions.includes(posix.extname(path))));
  const paths = [...files.keys()];
  const [declared] = foldersUp(folder).flatMap((above) =>
    PACKAGES.filter(({ authoring }) =>
      paths.some((path) => path.startsWith(above) && isNamed(authoring.manifestName, path.slice(above.length))),
    ),
  );
  const found = program ? undefined : (hasSource(names.slice(0, 1)) ?? declared ?? hasSource(paths));
  if (found) return found;
  throw new Refused({
    kind: 'unsupported_language',
    why: `${program ?? 'The command'} is not in the images of Node and Python, which are the ones that faultcase chooses by itself.`,
    how_to_collect: 'Name an image that can run it with --base-image, and any step that builds it with --setup.',
  });
}

export function packagesOf(language: string): Packages | undefined {
  return PACKAGES.find(({ authoring }) => authoring.ecosystem.language === language);
}

function isNamed(pattern: RegExp, path: string): boolean {
  return !path.includes('/') && pattern.test(path);
}
