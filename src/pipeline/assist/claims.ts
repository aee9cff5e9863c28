import { stripVTControlCharacters } from 'node:util';
import type { Fact } from '../../bundle/evidence.ts';
import { PATHS } from '../../bundle/layout.ts';
import { linesOf } from '../../bundle/lines.ts';
import type { Tree } from '../../bundle/tree.ts';
import { CODE_SPAN, excerpt, proseWithCode, toLf } from '../../core/text.ts';

const MOST_CLAIMS = 30;
const LONGEST_CLAIM = 1500;
const REFERENCE = String.raw`[ER]\d{1,6}|${PATHS.input}[^\][\n]{1,200}?:\d{1,9}(?:-\d{1,9})?`;
const CITATION = new RegExp(String.raw`\[((?:${REFERENCE})(?:[,;] ?(?:${REFERENCE})){0,20})\]`, 'g');

export interface Citable {
  tree: Tree;
  facts: Fact[];
  runIds: string[];
}

export interface Claims {
  /** Those that are cited, as Markdown that is safe to show. */
  claims: string[];
  /** The facts, with one more for each line of the inputs that a claim cites. */
  facts: Fact[];
  problems: string[];
}

/** Reads an author's text, in which each paragraph and each item of a list is a claim and must cite something. */
export async function readClaims(name: string, text: string, citable: Citable): Promise<Claims> {
  const read: Claims = { claims: [], facts: [...citable.facts], problems: [] };
  const given = toLf(stripVTControlCharacters(text))
    .replaceAll('\u00a0', ' ')
    .replace(/^ {0,3}#{1,6}(?: .*)?$/gm, '')
    .split(/\n[ \t]*\n|^[ \t]*(?:[-*+]|\d{1,3}[.)]) /m)
    .map((claim) => claim.replace(/\s+/g, ' ').trim())
    .filter((claim) => claim !== '');
  if (given.length === 0) read.problems.push(`${name}: says nothing`);
  if (given.length > MOST_CLAIMS) read.problems.push(`${name}: has more than ${MOST_CLAIMS} claims`);
  for (const claim of given.slice(0, MOST_CLAIMS)) {
    const problem = await take(claim, citable, read);
    if (problem) read.problems.push(`${name}: "${excerpt(claim, 80)}" ${problem}`);
  }
  return read;
}

/** For where the facts and runs are not kept. */
export function withoutCitations(text: string): string {
  return text.replace(CITATION, '').replace(/ +(?=[.,;]?(?: |$))/g, '');
}

/** Adds the claim to `read`, or says why not. */
async function take(claim: string, { tree, runIds }: Citable, read: Claims): Promise<string | undefined> {
  if (claim.length > LONGEST_CLAIM) return `is longer than ${LONGEST_CLAIM} characters`;
  // What is quoted may hold anything.
  const citations = [...claim.replace(CODE_SPAN, (span) => ' '.repeat(span.length)).matchAll(CITATION)];
  if (citations.length === 0)
    return 'cites nothing. Cite a fact as [E1], a run as [R1], or a line as [input/FILE:LINE]';
  let [written, end] = ['', 0];
  for (const { 0: whole, 1: list = '', index } of citations) {
    written += ` ${proseWithCode(claim.slice(end, index))}`;
    for (const reference of list.split(/[,;] ?(?=[ER]\d|input\/)/)) {
      const isKnown = runIds.includes(reference) || read.facts.some(({ id }) => id === reference);
      const id = isKnown ? reference : await quote(reference, tree, read.facts);
      if (!id) return `cites [${reference}], which does not exist`;
      written += ` [${id}]`;
    }
    end = index + whole.length;
  }
  // A bracket after a citation would make a link of it, and a run's id at the start would list a run.
  const tidy = `${written} ${proseWithCode(claim.slice(end))}`.replace(/(?<=\]) +(?=[.,;](?: |$))/g, '');
  read.claims.push(
    tidy
      .replace(/(?<=\]) {2,}/g, ' ')
      .trim()
      .replace(/^(R\d+):/, '$1\\:')
      .replace(/^[#+-]/, '\\$&'),
  );
  return undefined;
}

async function quote(reference: string, tree: Tree, facts: Fact[]): Promise<string | undefined> {
  const [, file = '', number] = /^(.*):(\d+)/.exec(reference) ?? [];
  const [content, line] = [tree.get(file), Number(number)];
  const known = facts.find((fact) => fact.kind === 'quote' && fact.file === file && fact.line === line);
  if (known || !content) return known?.id;
  for await (const [at, text] of linesOf(content)) {
    if (at < line) continue;
    if (at > line || text.trim() === '') break;
    const id = `E${Math.max(0, ...facts.map((fact) => Number(fact.id.slice(1)) || 0)) + 1}`;
    facts.push({ id, kind: 'quote', summary: excerpt(text), file, line });
    return id;
  }
  return undefined;
}
