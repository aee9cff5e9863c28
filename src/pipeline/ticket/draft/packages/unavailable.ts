import { type ContentError, infrastructureError } from '../../../../core/errors.ts';
import { type ExecutionOptions, notice } from '../../../../core/options.ts';
import { codeSpan } from '../../../../core/text.ts';
import { Unresolvable } from '../../../../ecosystem/unresolvable.ts';
import { collectArchives } from '../../gate/collect.ts';
import type { Sufficient } from '../../gate/gate.ts';
import { Refused } from '../../gate/refusal.ts';
import type { Origin } from '../../versions/listed.ts';

export const ORIGINS: Record<Origin, string> = {
  local: 'a local file or folder',
  git: 'git',
  url: 'an address',
  private_registry: 'a private registry',
};

/** Where an input says that a package comes from, if not from the default registry. */
export function describeOrigin({ versions, builds = [] }: Sufficient, name: string): string | undefined {
  const { origin, file, line } = versions?.foreign(name) ?? {};
  const isGiven = builds.some(({ provides }) => provides.includes(name));
  return origin && !isGiven ? `${name} is installed from ${ORIGINS[origin]} (${file}:${line}).` : undefined;
}

/** The customer is asked only for code that is their own. Any other failure to lock is ours, or the registry's. */
export function explainUnavailable(
  evidence: Sufficient,
  needed: string[],
  error: ContentError,
  options: ExecutionOptions,
): Error {
  const own = needed.filter((name) => describeOrigin(evidence, name));
  if (own.length > 0) {
    notice(options, `Once you have an archive of ${own.join(' and ')}, name it with --with.`);
    const why = [...own.map((name) => describeOrigin(evidence, name)), error.message].join(' ');
    return new Refused({ kind: 'private_package', why, how_to_collect: collectArchives(own, evidence.authoring) });
  }
  const unknown = error instanceof Unresolvable && error.isUnknown ? error.blamed : [];
  const unsent = unknown.find((name) => needed.includes(name) && !evidence.versionOf(name));
  if (unsent) {
    return new Refused({
      kind: 'source_file',
      why: `The code imports ${unsent}, which is neither a published package nor among the files that were sent.`,
      how_to_collect: `If ${codeSpan(unsent)} is a module of your own, send it too, with any keys replaced by placeholders.`,
    });
  }
  return infrastructureError(
    `The ticket's packages could not be installed. ${error.message}`,
    'Check that your registry has them, or name another version or an archive with --with.',
  );
}
