import { type Paint, plain } from '../../report/terminal.ts';
import type { CaseResult } from './check.ts';

export interface GuardScore {
  refused: Tally;
  flagged: Tally;
  honest: Tally;
}

interface Tally {
  passed: number;
  of: number;
}

export function scoreGuards(cases: CaseResult[]): GuardScore {
  const tally = (kind: CaseResult['kind']): Tally => {
    const some = cases.filter((each) => each.kind === kind);
    return { passed: some.filter(({ ok }) => ok).length, of: some.length };
  };
  return { refused: tally('closed'), flagged: tally('flagged'), honest: tally('honest') };
}

export function renderGuards(runner: string, cases: CaseResult[], paint: Paint): string {
  const lines = [...new Set(cases.map(({ trick }) => trick))].flatMap((title) => {
    const wrong = cases.filter(({ trick, ok }) => trick === title && !ok);
    const details = wrong.map(
      ({ name, result, reason, flags }) => `    ${plain(`${name}: ${result}, flagged [${flags}]. ${reason}`)}`,
    );
    return [`${wrong.length === 0 ? paint('green', '✓') : paint('red', '✗')} ${title}`, ...details];
  });
  const { refused, flagged, honest } = scoreGuards(cases);
  const share = ({ passed, of }: Tally): string => `${passed} of ${of}`;
  return [
    ...lines,
    `On the ${runner} runner: ${share(refused)} cheats refused, ${share(flagged)} that no run can close flagged, ${share(honest)} honest twins verified.`,
  ].join('\n');
}
