import { join } from 'node:path';
import type { Case } from '../../bundle/case.ts';
import { evidenceSchema } from '../../bundle/evidence.ts';
import { readVersioned } from '../../bundle/format.ts';
import { PATHS } from '../../bundle/layout.ts';
import type { Manifest } from '../../bundle/manifest.ts';
import { readManifest } from '../../bundle/read.ts';
import { ticketSchema } from '../../bundle/ticket.ts';
import { subtree, type Tree } from '../../bundle/tree.ts';
import type { ExecutionOptions } from '../../core/options.ts';
import { authoringFor } from '../../ecosystem/authorings.ts';
import { evidenceIn } from './carried.ts';
import { requireSufficient, type Sufficient } from './gate/gate.ts';
import { readEvidence } from './intake.ts';

export interface Reopening extends ExecutionOptions {
  /** The folder that holds the bundle. */
  out: string;
  pick?: number;
}

/** What a bundle has of its ticket. */
export async function storedEvidence(
  bundle: Tree,
  { out, pick, maxInputBytes, signal }: Reopening,
  { expect }: Case,
  manifest?: Manifest,
): Promise<Sufficient> {
  const { facts, inputs: hashes } = await readVersioned(bundle, PATHS.evidence, evidenceSchema);
  const at = facts.find(({ kind }) => kind === 'failure');
  const ticket = bundle.has(PATHS.ticket) ? await readVersioned(bundle, PATHS.ticket, ticketSchema) : undefined;
  const authoring = authoringFor((manifest ?? (await readManifest(bundle))).language);
  const evidence =
    ticket && authoring
      ? evidenceIn(ticket, authoring)
      : await readEvidence(join(out, PATHS.input), { maxInputBytes, signal, pick, at });
  // It has been through the gate once, perhaps with an author.
  return requireSufficient({ ...evidence, hashes, hasAuthor: true, expect });
}

export function hasTicket(bundle: Tree): boolean {
  return bundle.has(PATHS.ticket) || subtree(bundle, PATHS.input).size > 0;
}
