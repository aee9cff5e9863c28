import { mergeTrees, treeOf } from '../../bundle/tree.ts';
import { step } from '../../core/options.ts';
import { codeOf } from '../ticket/draft/app.ts';
import { Refused } from '../ticket/gate/refusal.ts';
import type { Hints } from '../ticket/hints.ts';
import { setupsFor } from './callers/setups.ts';
import { explainMiss, isIdle, type Missed } from './explain.ts';
import type { Lab } from './lab.ts';
import { finish, type Reproduction } from './reproduction.ts';
import { trySetup } from './try-setup.ts';
import type { Vendor } from './world/vendor.ts';
import { World } from './world/world.ts';

export type { Reproduction };

/**
 * Runs the customer's code, unchanged, until it fails as their log says: against the responses that the inputs
 * state, and then against faults. No model is involved. The draft gains the files that this took.
 */
export async function runBuiltin(lab: Lab, vendor: Vendor, hints: Hints): Promise<Reproduction> {
  const { draft, options } = lab;
  const lacking = draft.app.files.flatMap(({ source }) => source.lacks ?? []);
  if (lacking.length > 0) throw new Refused(...lacking);
  // An error's status is evidence without its body. A success is not.
  const exchanges = draft.evidence.exchanges.filter((exchange) => exchange.body || exchange.status >= 300);
  const { files } = draft;
  const misses: Missed[] = [];
  step(options, `Running the customer's code on the ${lab.runner.name} runner`);
  for (const setup of setupsFor(draft, hints)) {
    const { caller } = setup;
    if (caller) step(options, `Calling it from app/${caller.path}`);
    draft.files = mergeTrees(files, treeOf(caller ? { [`app/${caller.path}`]: caller.text } : {}));
    lab.deliveries = undefined;
    const outcome = await trySetup(lab, new World(codeOf(draft.app), vendor), setup, exchanges);
    if ('fixture' in outcome) return finish(lab, setup, outcome);
    misses.push({ ...outcome, caller: caller?.path });
    // A program that does its work as it was sent needs no caller of ours.
    if (!lab.hasTime || (!caller && !setup.sender && !isIdle(draft, outcome.run))) break;
  }
  throw explainMiss(draft, misses.find(({ run }) => !isIdle(draft, run)) ?? (misses[0] as Missed), lab);
}
