// One small ticket that the search is given no time for, and what an author would write for it.
import { runPipeline } from '../../dist/index.js';
import { copyOf, freshPath, write } from '../support/files.js';
import { LOCAL } from '../support/runners.js';
import { ticket, trace } from '../support/tickets.js';

export const DRAFT = 'workspace/draft/';
export const QUICK = { runner: LOCAL, runs: 1, searchTimeoutMs: 1 };
export const SECRET = 'sk_live_FAKE0000FAKE1111FAKE2222';
export const MESSAGE = "Cannot read properties of undefined (reading 'reduce')";
export const CODE = `const KEY = '${SECRET}';

async function countStock() {
  const response = await fetch('https://api.shop.example/stock', { headers: { authorization: KEY } });
  const report = await response.json();
  return report.shelves.reduce((sum, shelf) => sum + shelf.count, 0);
}

console.log('in stock:', await countStock());
`;
export const FETCH = '  const report = await response.json();\n';
export const RETRY = `  const report = await response.json();
  if (report.building && tries > 1) return countStock(tries - 1);
`;
export const fixed = (code) => code.replace('countStock() {', 'countStock(tries = 3) {').replace(FETCH, RETRY);

export function stockTicket(files = {}) {
  return ticket({
    'stock.mjs': CODE,
    'error.log': trace(`TypeError: ${MESSAGE}`, 'countStock stock.mjs:6', 'stock.mjs:9'),
    'notes.md': 'It fails just after midnight, while the report is being rebuilt.\n',
    ...files,
  });
}

export const STOCK = 'GET https://api.shop.example/stock';
export const BUILDING = { request: STOCK, json: { building: true } };
export const READY = { request: STOCK, json: { shelves: [{ count: 30 }, { count: 12 }] } };
export const CASE = { server: [{ ...BUILDING, times: 1 }], healthy: [READY] };
/** The stock ticket's case with these keys. JSON is YAML too. */
export const caseWith = (keys) => ({ 'case.yaml': { ...CASE, ...keys } });

export const JUDGEMENT = { sufficient: true, why: 'The report had no shelves [E1] [input/notes.md:1].' };
export const CITED = { 'judgement.json': { sufficient: true, why: 'The inputs say so [E1].' } };
export const REPRODUCTION = caseWith({});
export const ANALYSIS =
  '# Cause\n\n- A report that is being built has no `shelves` [E1], as they guessed [input/notes.md:1].\n';
export const REFUSAL = {
  missing: [{ kind: 'response_body', why: 'No input shows the report.', how_to_collect: 'Send `report.json`.' }],
  hypotheses: ['The report was empty.'],
};

/** Leaves files in the draft, as an outside author does, and hands them in. */
export function handIn(out, files, options) {
  write(out, Object.fromEntries(Object.entries(files).map(([path, content]) => [DRAFT + path, content])));
  return runPipeline([], { out, resume: true, ...QUICK, ...options });
}

export async function begin(input, options) {
  const out = freshPath();
  return { ...(await runPipeline([input], { out, adapter: 'manual', ...QUICK, ...options })), out };
}

const made = {};
const STEPS = {
  judge: async () => (await begin(stockTicket())).out,
  reproduce: async () => (await handIn(await workspaceAt('judge'), { 'judgement.json': JUDGEMENT })).out,
  fix: async () => (await handIn(await workspaceAt('reproduce'), REPRODUCTION)).out,
};

/** A copy of the workspace as it waits at this stage. */
export async function workspaceAt(stage) {
  made[stage] ??= STEPS[stage]();
  return copyOf(await made[stage]);
}
