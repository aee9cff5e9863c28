import { stringify } from 'yaml';
import { PATHS } from '../bundle/layout.ts';
import type { Verdict } from '../bundle/verdict.ts';

/** For `FAILED_UNPROVEN`: a sentence, and the lines that would settle it. */
export function settlementOf({ unproven }: Verdict): { says: string; lines: string } | undefined {
  const { expect, manifest, variables, answer } = unproven ?? {};
  const isRight = 'This is what the patched code does. If it is right, --accept writes it to';
  if (expect) return { says: `${isRight} ${PATHS.case}:`, lines: stringify({ expect }, { lineWidth: 0 }) };
  if (manifest) return { says: `${isRight} ${PATHS.manifest}:`, lines: JSON.stringify(manifest, null, 2) };
  if (variables) {
    const env = Object.fromEntries(variables.map((name) => [name, 'sample']));
    return { says: `To settle it, set them in ${PATHS.case}, and --resume:`, lines: stringify({ env }) };
  }
  if (!answer) return undefined;
  return {
    says: `To settle it, say in ${PATHS.case} what the real server answers, and --resume:`,
    lines: `${answer.list}:\n  - { request: ${JSON.stringify(answer.request)}, status: 200, json: {} }`,
  };
}
