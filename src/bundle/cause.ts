import { toLf } from '../core/text.ts';

export const CAUSE_HEADING = 'Cause';

/** The paragraph that an analysis leads with, as Markdown. A person may have reworded it. */
export function causeIn(analysis: string | null | undefined): string | undefined {
  const paragraph = new RegExp(String.raw`^## ${CAUSE_HEADING}\n+((?:[^#\n].*\n?)+)`, 'm').exec(toLf(analysis ?? ''));
  return paragraph?.[1]?.trim().replaceAll('\n', ' ');
}
