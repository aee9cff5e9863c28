import type { z } from 'zod';
import { WORKSPACE } from '../../bundle/layout.ts';
import { readText, type Tree } from '../../bundle/tree.ts';
import { ContentError } from '../../core/errors.ts';
import { parseJson } from '../../core/json.ts';
import type { RunResult } from '../run-options.ts';
import type { Desk } from './desk.ts';

/** One job that is handed to an author. */
export interface Stage {
  /** For progress, as "Asking ... to". */
  job: string;
  /** The files and folders of the draft that it reads. */
  writes: string[];
  /** Runs the draft for its author, and says what happened. */
  rehearse?(desk: Desk, draft: Tree): Promise<string>;
  /** Resolves to the result, or to undefined where the next stage has begun. Throws `ContentError` to send the draft back. */
  accept(desk: Desk, draft: Tree, isLast: boolean): Promise<RunResult | undefined>;
}

/** A draft that was run, and is not accepted. */
export class SentBack extends ContentError {
  /** What the run showed, as Markdown. */
  readonly run: string;

  constructor(run: string, ...problems: string[]) {
    super(...problems);
    this.run = run;
  }
}

export async function readDraftText(draft: Tree, name: string): Promise<string> {
  if (!draft.has(name)) throw new ContentError(`${WORKSPACE.draft}${name}: missing`);
  return readText(draft, name);
}

export async function readDraftJson<T>(draft: Tree, name: string, schema: z.ZodType<T>): Promise<T> {
  return parseJson(WORKSPACE.draft + name, await readDraftText(draft, name), schema);
}
