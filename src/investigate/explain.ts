import { basename, resolve } from 'node:path';
import { z } from 'zod';
import { readTreeUnfetched } from '../bundle/disk.ts';
import { evidenceSchema, type Fact } from '../bundle/evidence.ts';
import { fixtureSchema } from '../bundle/fixture.ts';
import { FORMAT_VERSION, refuseNewer } from '../bundle/format.ts';
import { PATHS } from '../bundle/layout.ts';
import { linesOf } from '../bundle/lines.ts';
import { hashBundle, readManifest, readSignature } from '../bundle/read.ts';
import { ticketSchema } from '../bundle/ticket.ts';
import { readText, readTextIfAny, type Tree } from '../bundle/tree.ts';
import { type SeenRequest, type Verdict, verdictSchema } from '../bundle/verdict.ts';
import { ContentError, usageError } from '../core/errors.ts';
import { checkShape, parseJsonValue, tryParseJson } from '../core/json.ts';
import { compareFailure, type FieldComparison } from '../signature/compare.ts';
import type { Signature } from '../signature/failure.ts';
import { failingRun } from '../verify/discrepancy.ts';

const LONGEST_TEXT = 200_000;
const LONGEST_LINE = 400;
const MOST_FACTS = 100;
const AROUND = { fact: [1, 1], trace: [12, 24] } as const;

/** All that is saved about a bundle's verdict. Anyone can edit any of it. */
export interface Explanation {
  id: string;
  title: string;
  verdict: Verdict | null;
  /** The bundle or its patch has changed since. Null where the verdict does not tell. */
  stale: boolean | null;
  signature: Signature;
  /** The signature against the failure that a run gave. */
  fields: FieldComparison[];
  /** The customer's log, around the failure. */
  trace: Quote | null;
  /** What the fixture scripts, for a verdict that recorded no requests. */
  scripted: SeenRequest[];
  patch: string | null;
  analysis: string | null;
  facts: (Fact & { quote: Quote | null })[];
}

export interface Quote {
  file: string;
  /** The one that is meant. */
  line: number;
  /** A line has no number where the file is not in the bundle. */
  lines: [line: number | null, text: string][];
}

/** Reads a bundle, and runs nothing. */
export async function explainBundle(folder: string): Promise<Explanation> {
  try {
    const tree = await readTreeUnfetched(folder);
    const text = async (path: string): Promise<string | undefined> => readTextIfAny(tree, path);
    const [signature, verdict] = [await readSignature(tree), await readSaved(tree)];
    const { id, title } = tree.has(PATHS.manifest)
      ? await readManifest(tree)
      : { id: signature.case_id || basename(resolve(folder)), title: '' };
    const facts = tryParseJson(await text(PATHS.evidence), evidenceSchema)?.facts ?? [];
    const analysis = await text(PATHS.analysis);
    const cited = facts.filter((fact) => analysis?.includes(`[${fact.id}]`)).slice(0, MOST_FACTS);
    const odd = verdict?.flaky?.matches ? undefined : verdict?.pre.find((run) => run.reason && run.observed);
    const observed = (odd ?? (verdict && failingRun(verdict)))?.observed;
    const failure = facts.find(({ kind }) => kind === 'failure');
    const carried = failure && !tree.has(failure.file) ? carriedTrace(failure, await text(PATHS.ticket)) : null;
    const quoteOf = async (fact: Fact): Promise<Quote | null> =>
      fact === failure && carried ? { ...carried, lines: carried.lines.slice(0, 2) } : quote(tree, fact, AROUND.fact);
    return {
      id,
      title,
      verdict,
      stale: verdict && isStale(verdict, tree),
      signature,
      fields: observed ? compareFailure(signature, observed).fields : [],
      trace: carried ?? (failure ? await quote(tree, failure, AROUND.trace) : null),
      scripted: scriptOf(await text(PATHS.fixture)),
      patch: cut(await text(PATHS.patch)),
      analysis: cut(analysis),
      facts: await Promise.all(cited.map(async (fact) => ({ ...fact, quote: await quoteOf(fact) }))),
    };
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    throw usageError(`${folder} cannot be explained. ${error.problems[0]}`, 'Verify it again.');
  }
}

/** Whether the files have changed since this verdict. Null where it does not tell. */
export function isStale(
  {
    result,
    bundle_sha256,
    patch_sha256,
  }: { result: string; bundle_sha256?: string | null; patch_sha256?: string | null },
  tree: Tree,
): boolean | null {
  const patch = tree.get(PATHS.patch)?.sha256 ?? null;
  const patchChanged = patch_sha256 ? patch_sha256 !== patch : result === 'FAILED_NO_PATCH' && patch !== null;
  return bundle_sha256 ? bundle_sha256 !== hashBundle(tree) || patchChanged : null;
}

async function readSaved(tree: Tree): Promise<Verdict | null> {
  if (!tree.has(PATHS.verification)) return null;
  const saved = Object(parseJsonValue(PATHS.verification, await readText(tree, PATHS.verification)));
  refuseNewer(PATHS.verification, saved, 'format_version', FORMAT_VERSION);
  return checkShape(PATHS.verification, 'format_version' in saved ? saved : fromClassic(saved), verdictSchema);
}

/** The classic tool's verdict has only the first of our keys. */
function fromClassic(saved: Record<string, unknown>): object {
  const runs = (list: unknown, isSound: (run: Record<string, unknown>) => unknown): object[] =>
    (z.array(z.looseObject({})).safeParse(list).data ?? []).map((run) => ({
      duration_ms: 0,
      ...run,
      ...(!isSound(run) && { reason: `exited ${run.exit}` }),
    }));
  const unknown = ['comparator_version', 'patch_target', 'control', 'reproduced', 'same_bug', 'fixed', 'oracle'];
  return {
    ...Object.fromEntries([...unknown, 'bundle_sha256', 'patch_sha256', 'image', 'platform'].map((key) => [key, null])),
    ...{
      format_version: FORMAT_VERSION,
      static_problems: [],
      guards: [],
      reason: 'The classic tool gave this verdict.',
    },
    ...saved,
    pre: runs(saved.pre, (run) => run.signature_match),
    post: runs(saved.post, (run) => run.exit === 0),
  };
}

function carriedTrace({ file, line }: Fact, ticket: string | undefined): Quote | null {
  const { failure } = tryParseJson(ticket, ticketSchema) ?? {};
  if (!failure) return null;
  const lines = [
    ...`${failure.type}: ${failure.message}`.split('\n', AROUND.trace[0]),
    ...failure.frames
      .toReversed()
      .map((frame) => `    at ${frame.name}${frame.path && ` (${frame.path}:${frame.line})`}`),
  ].slice(0, AROUND.trace[1]);
  return { file, line, lines: lines.map((each, at) => [at === 0 ? line : null, each.slice(0, LONGEST_LINE)]) };
}

async function quote(
  tree: Tree,
  { file, line }: Fact,
  [before, after]: readonly [number, number],
): Promise<Quote | null> {
  const content = tree.get(file);
  const lines: Quote['lines'] = [];
  for await (const [at, text] of content ? linesOf(content) : []) {
    if (at > line + after) break;
    if (at >= line - before) lines.push([at, text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE)}...` : text]);
  }
  return lines.length > 0 ? { file, line, lines } : null;
}

function scriptOf(fixture: string | undefined): SeenRequest[] {
  const replies = (tryParseJson(fixture, fixtureSchema)?.routes ?? []).flatMap(({ match, script, source }) =>
    script.map(({ fault = null, steps }) => ({
      method: match.method ?? '*',
      url: `${match.host ?? ''}${match.path ?? '/*'}`,
      status: steps.find(({ respond }) => respond)?.respond?.status ?? null,
      fault,
      source: source.kind,
    })),
  );
  return replies.slice(0, 60).map((reply, at) => ({ n: at + 1, ...reply }));
}

function cut(text: string | undefined): string | null {
  return text === undefined
    ? null
    : text.length > LONGEST_TEXT
      ? `${text.slice(0, LONGEST_TEXT)}\n(The rest is left out.)`
      : text;
}
