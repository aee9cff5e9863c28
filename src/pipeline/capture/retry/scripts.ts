// What a project's install scripts and its build write is ignored by git, so a bundle has to make it again.
import { notice, step } from '../../../core/options.ts';
import { quoteForShell } from '../../../core/shell.ts';
import { APP_ROOT } from '../../../signature/command/failures.ts';
import { failuresShown } from '../../../signature/command/judge.ts';
import { compareFailure } from '../../../signature/compare.ts';
import type { Failure } from '../../../signature/failure.ts';
import { INSTALL_SCRIPTS } from '../packages/installed/archives.ts';
import { type Member, membersOf } from '../packages/node-members.ts';
import { outputWith, type Remedy } from './retry.ts';

export const withProjectScripts: Remedy = async (tried, options) => {
  const { capture, signature, verdict, stage } = tried;
  const isSame = (failure: Failure | undefined): boolean => !!failure && compareFailure(signature, failure).matches;
  const isMissed = verdict.result === 'FAILED_PRE';
  const [[before], [after]] = [verdict.pre, verdict.post];
  // A patch that mends a test has run, with no build.
  const mendsSome = (after?.tests?.passed ?? 0) > (before?.tests?.passed ?? 0);
  // The user's own run of an earlier commit had no ignored files either, and may have failed for that alone.
  const isUnmended = verdict.result === 'FAILED_POST' && isSame(after?.observed) && !mendsSome;
  const isSuspect = capture.isPast && (isMissed || isUnmended);
  if (stage.manifest.language !== 'node' || capture.setup?.length || !(isMissed || isSuspect)) return undefined;

  for (const setup of setupsOf(await membersOf(capture.files, capture.folder))) {
    step(options, "Trying the project's own scripts first, in the runner");
    const output = await outputWith(tried, { setup }, options);
    const failures = output ? failuresShown(output, { fails_when: capture.failsWhen, expect: capture.expect }) : [];
    const isThere = failures.some(({ failure }) => isSame(failure));
    const isNew = failures.length > 0 && failures[0]?.failure.message !== before?.observed?.message;
    if (!(isThere ? isMissed : isSuspect && isNew)) continue;
    notice(options, `The command needs what these write, so the bundle runs them first: ${setup.join('; ')}`);
    return isThere ? { setup } : { setup, output };
  }
  return undefined;
};

/** The install scripts alone, and then the build too. A workspace's come before the root's, as with npm. */
function setupsOf(members: Member[]): string[][] {
  const linesOf = (some: Member[], names: string[]): string[] =>
    some.flatMap(({ folder, manifest }) =>
      names
        .filter((name) => Object.hasOwn(manifest.scripts, name))
        .map((name) => `cd ${quoteForShell(`${APP_ROOT}/${folder}`)} && npm run ${name}`),
    );
  const rootLast = members.toSorted((a, b) => Number(a.folder === '') - Number(b.folder === ''));
  // One that sets up git's hooks or downloads something cannot work here, and need not.
  const install = linesOf(rootLast, [...INSTALL_SCRIPTS, 'prepare']).map((line) => `${line} || true`);
  const rootBuild = linesOf(
    rootLast.filter(({ folder }) => folder === ''),
    ['build'],
  );
  const build = rootBuild.length > 0 ? rootBuild : linesOf(rootLast, ['build']);
  return [install, build.length > 0 ? [...install, ...build] : []].filter((lines) => lines.length > 0);
}
