import { hashTree, subtree } from '../../bundle/tree.ts';
import { isInfrastructure } from '../../core/errors.ts';
import { step } from '../../core/options.ts';
import { makeDraft } from '../ticket/draft/draft.ts';
import { Lab } from './lab.ts';
import { NotReproduced } from './reproduce.ts';

const OF_MISMATCH = /(Type|Import|Attribute|Syntax|Validation|NotFound)Error$|^ERR_(REQUIRE|PACKAGE|MODULE)/;

/**
 * Versions that nobody stated are first those of their SDK's own day. An old SDK also breaks on a dependency that has
 * moved on since, so where that could be the cause, `work` is done again with today's.
 */
export async function orWithNewerPackages<T>(lab: Lab, work: (lab: Lab) => Promise<T>): Promise<T> {
  try {
    return await work(lab);
  } catch (refused) {
    const { evidence, files } = lab.draft;
    const { authoring, failure, versions } = evidence;
    const owners = failure.frames.map((frame) => authoring.ownerOf(frame));
    const used = [
      ...owners.flatMap((owner) => (owner.kind === 'library' ? owner.name : [])),
      ...lab.draft.app.files.flatMap(({ program }) => program.packages),
    ];
    const isOfUnstated = used.some((name) => !evidence.versionOf(name));
    const isMismatch =
      owners.at(-1)?.kind !== 'app' && [failure.type, failure.code ?? ''].some((each) => OF_MISMATCH.test(each));
    const isMiss = refused instanceof NotReproduced && refused.missing[0]?.kind === 'no_matching_fault';
    if (!isMiss || versions?.date || !(isOfUnstated || isMismatch) || !lab.hasTime) throw refused;
    step(lab.options, "Trying today's versions of the packages that no input states");
    const installedAt = new Date().toISOString().replace(/T.*/, 'T00:00:00.000Z');
    const newer = await makeDraft({ ...evidence, installedAt }, lab.options).catch((error) =>
      Promise.reject(isInfrastructure(error) ? refused : error),
    );
    if (hashTree(subtree(newer.files, 'vendor/')) === hashTree(subtree(files, 'vendor/'))) throw refused;
    return work(new Lab(newer, lab.runner, lab.options)).catch((error) =>
      Promise.reject(error instanceof NotReproduced ? refused : error),
    );
  }
}
