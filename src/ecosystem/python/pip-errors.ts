import { infrastructureError } from '../../core/errors.ts';
import { excerpt } from '../../core/text.ts';
import { Unresolvable } from '../unresolvable.ts';
import { canonicalName } from './names.ts';
import { type Platform, seriesOf, type Target } from './platforms.ts';

const NOT_IN_INDEX =
  /^ERROR: ((?:No matching distribution|Cannot install|ResolutionImpossible|Package .* requires a different Python|Invalid requirement).*)/m;
const BUILD_REFUSED = /^(ERROR|PermissionError).*faultcase-builds-nothing/m;
const BLAMED = /^(?:The user requested(?: \(constraint\))?|ERROR: No matching distribution found for) ([\w.-]+)/gm;

/** Whether the packages or the index are at fault. `unknown` are those of which the index has no file at all. */
export function explainFailure(
  log: string,
  stderr: string,
  unknown: string[],
  { target, platform }: { target: Target; platform: Platform },
): Error {
  const output = `${log.replace(/^\d\S+ +/gm, '')}\n${stderr}`;
  // The message goes into files that are shared, and the index's address must not.
  const text = output.replace(/\b[a-z+]{3,12}:\/\/\S+|\b(host|port)=\S+/g, '...');
  if (BUILD_REFUSED.test(text))
    return new Unresolvable('a package names the address of source code to build, and only an index is used', []);
  // pip takes an index that fails for one that lacks the package, and says so only in its log.
  const unreachable = /^Could not fetch URL \S+ (?!404 )(.*)/m.exec(text)?.[1];
  const refusal = NOT_IN_INDEX.exec(text)?.[1];
  if (refusal && !unreachable) {
    const blamed = [...new Set([...text.matchAll(BLAMED)].map(([, name = '']) => canonicalName(name)))];
    return new Unresolvable(
      `pip found no wheels for Python ${seriesOf(target.pythonVersion)} on ${platform.name}: ${excerpt(refusal, 300)}`,
      blamed,
      blamed.some((name) => unknown.includes(name)),
    );
  }
  const detail = unreachable ?? /^ERROR: (.*)/m.exec(text)?.[1] ?? (text.trim().split('\n').at(-1) as string);
  return infrastructureError(
    `pip could not fetch the packages: ${excerpt(detail, 300)}`,
    'Check the index in `pip config list`.',
  );
}
