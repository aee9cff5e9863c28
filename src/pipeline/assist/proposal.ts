import { z } from 'zod';
import { PATHS, WORKSPACE } from '../../bundle/layout.ts';
import type { RunReport } from '../../bundle/run-report.ts';
import type { Scenario } from '../../bundle/scenario.ts';
import { readText, type Tree } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import { formatJson } from '../../core/json.ts';

declare const plainScenario: any; // TEMP

import type { Lab } from '../reproduce/lab.ts';
import type { Draft } from '../ticket/draft/draft.ts';
import { readDraftJson } from './stage.ts';
import { DRAFT } from './workspace.ts';

const text = z.string().regex(/^[^\0]*$/);
const lines = z.array(z.string().regex(/^(?=.*[\p{L}\p{N}]).+$/u, 'expected one line, with a letter or digit'));

/** `scenario.json`. It is data, so no code of the author's takes part in judging. */
const proposalSchema = z.strictObject({
  when: z.string().max(400),
  entry: z.string().startsWith(DRAFT.app),
  args: z.array(text).optional(),
  env: z.record(z.string().regex(/^(?!FAULTCASE_)[A-Za-z_]\w*$/), text).optional(),
  clock: z
    .strictObject({
      start: z.iso.datetime({ offset: true }).optional(),
      skew: z.number().optional(),
      frozen: z.boolean().optional(),
    })
    .optional(),
  seed: z.int().min(0).optional(),
  stall_seconds: z.number().min(1).max(120).optional(),
  heartbeats: lines.optional(),
  expect: z
    .strictObject({
      prints: lines.default([]),
      sends: z.record(z.string().regex(/^[A-Z]+ \/\S*$/, 'expected "METHOD /path"'), z.int().min(1)).default({}),
      writes: z.record(z.string(), lines).default({}),
    })
    .optional(),
  buggy: lines.min(1).optional(),
});

export interface Proposal {
  /** Completes "It fails when ...". */
  when: string;
  scenario: Scenario;
}

export async function readProposal(written: Tree, draft: Draft): Promise<Proposal> {
  const { when, stall_seconds, buggy, ...given } = await readDraftJson(written, DRAFT.scenario, proposalSchema);
  const plain = plainScenario(draft);
  const scenario = { ...plain, ...given, stallSeconds: stall_seconds ?? plain.stallSeconds, absent: buggy };
  const { ecosystem, extensions, renderTest } = draft.evidence.authoring;
  const complain = (problem: string): ContentError =>
    new ContentError(`${WORKSPACE.draft}${DRAFT.scenario}: ${problem}`);
  const exists = draft.files.has(given.entry) || written.has(given.entry);
  if (!exists || !extensions.some((end) => given.entry.endsWith(end)))
    throw complain(`entry: is no ${ecosystem.runtimeName} file in ${PATHS.app} or ${WORKSPACE.draft}${DRAFT.app}`);
  if (!(await ecosystem.isDeclarative(renderTest(scenario))))
    throw complain('env: may not set a variable that makes the runtime load code');
  return { when: when.trim().replace(/^when |\.$/gi, ''), scenario };
}

/** What an author starts from: the run of `builtin` that got furthest, with the files that are not the customer's. */
export async function firstDraft({ draft, furthest }: Lab & { furthest?: any }): Promise<Record<string, string>> {
  const { scenario = plainScenario(draft), server = { routes: [] }, files = draft.files } = furthest ?? {};
  const { entry, args, env, clock, seed, heartbeats } = scenario;
  const texts: Record<string, string> = {
    [DRAFT.scenario]: formatJson({ when: '', entry, args, env, clock, seed, heartbeats }),
    [DRAFT.fixture]: formatJson({ ...server, routes: [...server.routes, ...blankRoutes(furthest?.report)] }),
  };
  for (const path of files.keys())
    if (path.startsWith(DRAFT.app) && !sentPaths(draft).includes(path)) texts[path] = await readText(files, path);
  return texts;
}

/** A route for what the code asked for and did not get, so that nobody has to work its address out. */
function blankRoutes(report: RunReport | undefined): object[] {
  const request = report?.requests.find(({ source }) => source === 'unscripted');
  if (!request) return [];
  const { host, pathname } = new URL(request.url);
  const script = [{ steps: [{ respond: { status: 200, text: 'Write the reply here.' } }] }];
  return [{ match: { host, method: request.method, path: pathname }, script }];
}

/** The files that the customer sent, from `repro/`. */
export function sentPaths({ app }: Draft): string[] {
  const code = app.files.filter(({ source }) => !source.supplied).map(({ path }) => path);
  return [...code, ...Object.keys(app.data)].map((path) => DRAFT.app + path);
}
