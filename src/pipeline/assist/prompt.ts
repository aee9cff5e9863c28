import { z } from 'zod';
import { reproductionCaseSchema } from '../../bundle/case.ts';
import { FAULTS } from '../../bundle/faults/catalogue.ts';
import { PATHS, WORKSPACE } from '../../bundle/layout.ts';
import { MISSING_KINDS } from '../../bundle/refusal.ts';
import { sha256, type Tree } from '../../bundle/tree.ts';
import { placeFlags } from '../../core/options.ts';
import { fillTemplate } from '../../core/templates.ts';
import { codeBlock, excerpt } from '../../core/text.ts';
import { listOf } from '../emit/analysis.ts';
import type { Desk } from './desk.ts';
import { describeCase, quoteFiles } from './dossier.ts';
import { describeKeys } from './schema-keys.ts';
import { DRAFT } from './workspace.ts';
import { renderDraftCase } from './written-case.ts';

const DRAFT_QUOTED = 12_000;

// What an author is told. A model and a person get the same words, but for how to hand their work in.

export function rulesFor({ state, options }: Desk): string {
  const command = ['faultcase run -o . --resume', ...placeFlags(options)].join(' ');
  return `${template('rules')}\n${template(state.adapter === 'manual' ? 'by-hand' : 'by-tools', { command })}`;
}

/** The task and the ticket. A model gets the reference with them; a person has it in a file. */
export async function briefFor(desk: Desk): Promise<string> {
  const { stage, adapter } = desk.state;
  const parts = [
    template(stage),
    ...(stage === 'fix'
      ? []
      : [
          template('refusal', {
            kinds: MISSING_KINDS.filter((kind) => kind !== 'unsupported_language').join(', '),
          }),
        ]),
    ...(stage !== 'judge' && adapter !== 'manual' ? [reference()] : []),
    await describeCase(desk),
  ];
  return parts.join('\n');
}

/** The attempts so far, and the draft as it stands. */
export async function newsFor(desk: Desk, draft: Tree): Promise<string> {
  const { failed, maxRepairs, mayFlip, state } = desk;
  const last = failed.at(-1);
  const earlier = failed.slice(0, -1).map(({ problems }, i) => `${i + 1}: ${excerpt(problems[0] ?? '', 300)}`);
  // A fix starts as a copy of the code and the case, which the brief has shown already.
  const start = renderDraftCase(await desk.startingCase());
  const isCopy = (path: string): boolean =>
    draft.get(path)?.sha256 === (path === DRAFT.case ? sha256(start) : desk.tree.get(PATHS.repro + path)?.sha256);
  const shown = [...draft.keys()]
    .filter((path) => state.stage !== 'fix' || !isCopy(path))
    .sort((a, b) => Number(a.startsWith(DRAFT.app)) - Number(b.startsWith(DRAFT.app)));
  const parts = [
    `# Where it stands\n\nThis is attempt ${failed.length + 1} of ${Math.max(maxRepairs, failed.length) + 1}.\n`,
    earlier.length > 0 && `Earlier attempts were sent back for:\n\n${codeBlock(earlier.join('\n'))}\n`,
    last &&
      `## Why the last attempt was sent back\n\n${codeBlock(last.problems.join('\n'))}\n${last.run ? `\n${last.run}\n` : ''}`,
    state.stage === 'reproduce' && mayFlip && template('flip'),
    shown.length > 0 &&
      `## The draft now\n\n${await quoteFiles(desk, draft, shown, DRAFT_QUOTED, { folder: WORKSPACE.draft })}`,
  ];
  return parts.filter(Boolean).join('\n');
}

/** The format of `case.yaml`. Its keys and faults are listed from what reads them. */
export function reference(): string {
  const keys = describeKeys(z.toJSONSchema(reproductionCaseSchema, { io: 'input' }));
  const faults = listOf(FAULTS.map(({ name, says }) => `\`${name}\`: ${says}`));
  return template('reference', { keys: keys.join('\n'), faults: faults.trimEnd() });
}

function template(name: string, values?: Record<string, string>): string {
  return fillTemplate(`prompts/${name}.md`, values);
}
