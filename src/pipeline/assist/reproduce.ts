import { notice } from '../../core/options.ts';
import { remove } from '../../core/paths.ts';
import { composeBundle, noteRuntime } from '../emit/bundle.ts';
import { REFUSAL_FILES } from '../refuse.ts';
import { resumeBundle } from '../resume.ts';
import { experiment } from './experiment.ts';
import { beginFix } from './fix.ts';
import { SentBack, type Stage } from './stage.ts';
import { adoptIfProven } from './trial-bundle.ts';
import { DRAFT } from './workspace.ts';
import { parseDraftCase } from './written-case.ts';

/** The case with which the customer's code, unchanged, fails as their log says. */
export const reproduce: Stage = {
  job: 'reproduce the failure',
  writes: [DRAFT.case, DRAFT.refusal],
  async rehearse(desk, written) {
    const { account } = await experiment(desk, await parseDraftCase(written));
    return `It fails as the customer's did, and can be handed in.\n\n${account}`;
  },
  async accept(desk, written) {
    const { workspace, state, options } = desk;
    const found = await experiment(desk, await parseDraftCase(written));
    const { draft, reproduction } = state.include_input || options.includeInput ? found : await found.selected();
    for (const hypothesis of state.stopped?.hypotheses ?? [])
      draft.ledger.infer(`The search found more than one way to get this failure. ${hypothesis}`);
    noteRuntime(draft, reproduction, (await desk.runner()).name === 'docker');
    const bundle = await composeBundle(draft, reproduction, desk.scrubbed);
    const verdict = await adoptIfProven(desk, bundle, { reproOnly: true }, async ({ result, reason }) => {
      if (result !== 'VERIFIED_REPRO_ONLY') throw new SentBack(found.account, `The verifier says ${result}. ${reason}`);
    });
    notice(options, 'Reproduced.');
    const { out, given } = { out: workspace.out, given: state.given_fix };
    Object.assign(state, { stage: 'fix', manifest: undefined, stopped: undefined, first_draft: undefined, runs: [] });
    for (const name of REFUSAL_FILES) await remove(workspace.at(name));
    await workspace.discard(...reproduce.writes);
    if (!given && !state.repro_only) return beginFix(workspace);
    await workspace.close();
    if (!given) return { outcome: 'bundle', out, verdict };
    const patch = { name: given.name, bytes: Buffer.from(given.text) };
    return { outcome: 'bundle', out, verdict: await resumeBundle(patch, await desk.verifying(out)) };
  },
};
