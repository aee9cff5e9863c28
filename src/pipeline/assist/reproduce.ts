import { PATHS } from '../../bundle/layout.ts';
import { notice } from '../../core/options.ts';
import { remove } from '../../core/paths.ts';
import { composeBundle, noteRuntime } from '../emit/bundle.ts';

declare const finish: any; // TEMP

import { resumeBundle } from '../resume.ts';
import type { Draft } from '../ticket/draft/draft.ts';
import type { Desk } from './desk.ts';
import { experiment } from './experiment.ts';
import { beginFix } from './fix.ts';
import { settleOracle } from './oracle.ts';
import { sentPaths } from './proposal.ts';
import { SentBack, type Stage } from './stage.ts';
import { adoptIfProven } from './trial-bundle.ts';
import { DRAFT } from './workspace.ts';

/** The scenario and the server with which the customer's code, unchanged, fails as their log says. */
export const reproduce: Stage = {
  job: 'reproduce the failure',
  writes: [DRAFT.scenario, DRAFT.fixture, DRAFT.app, DRAFT.refusal],
  rehearse: (desk, written) =>
    experiment(desk, written, async (matched) => {
      await settleOracle(desk, matched, desk.mayFlip);
      return `It fails as the customer's did, and can be handed in.\n\n${matched.account}`;
    }),
  accept: (desk, written) =>
    experiment(desk, written, async (matched) => {
      const { workspace, state, options } = desk;
      const { lab, own, account } = matched;
      const { draft } = lab;
      const reproduction = await finish(lab, {}, await settleOracle(desk, matched, desk.mayFlip));
      noteAuthorship(desk, draft, own);
      noteRuntime(draft, reproduction, lab.runner.name === 'docker');
      const bundle = await composeBundle(draft, reproduction, desk.scrubbed);
      const verdict = await adoptIfProven(desk, bundle, { reproOnly: true }, async ({ result, reason }) => {
        if (result !== 'VERIFIED_REPRO_ONLY') throw new SentBack(account, `The verifier says ${result}. ${reason}`);
      });
      notice(options, 'Reproduced. The test, the fixture and the signature are now frozen.');
      const { out, given } = { out: workspace.out, given: state.given_fix };
      Object.assign(state, { stage: 'fix', manifest: undefined, stopped: undefined, runs: [] });
      await remove(workspace.at(PATHS.refusal));
      await workspace.discard(...reproduce.writes);
      if (!given && !state.repro_only) return beginFix(workspace);
      await workspace.close();
      if (!given) return { outcome: 'bundle', out, verdict };
      const patch = { name: given.name, bytes: Buffer.from(given.text) };
      return { outcome: 'bundle', out, verdict: await resumeBundle(patch, await desk.verifying(out)) };
    }),
};

/** What calls the customer's code is part of the test. What stands in for code that they did not send is not. */
function noteAuthorship({ author, state }: Desk, draft: Draft, own: string[]): void {
  const { app, manifest, ledger } = draft;
  const hasCode = app.files.some(({ source }) => !source.supplied) && sentPaths(draft).length > 0;
  for (const path of own) {
    const isStandIn = app.files.some((file) => file.path === path);
    if (hasCode && !isStandIn) manifest.protected.push(PATHS.app + path);
    ledger.infer(`app/${path} was written by ${author}.`);
  }
  for (const hypothesis of state.stopped?.hypotheses ?? [])
    ledger.infer(`The search found more than one way to get this failure. ${hypothesis}`);
}
