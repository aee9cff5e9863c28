import { extrasOf, sameVersion } from './requirements.ts';

/** Whether a version or a list of clauses (PEP 440) allows a release. Bounds compare its numbers only. */
export function admits(stated: string, release: string): boolean {
  const [clauses = '', version = ''] = [stated, release].map((each) => each.slice(extrasOf(each).length));
  const exact = version.replace(/^==/, '');
  return clauses.split(',').every((clause) => {
    const [, operator = '==', bound] = /^([=~!<>]=|[<>])?(\d.*)$/.exec(clause) ?? [];
    if (!bound) return true;
    const [have, want] = [numbersOf(exact), numbersOf(bound)];
    const startsWith = (prefix: number[]): boolean => prefix.every((part, i) => part === (have[i] ?? 0));
    const isEqual = bound.endsWith('.*') ? startsWith(want) : sameVersion(exact, bound);
    if (operator === '==' || operator === '!=') return isEqual === (operator === '==');
    const order = [...have, ...want].map((_, i) => (have[i] ?? 0) - (want[i] ?? 0)).find(Boolean) ?? 0;
    if (operator === '~=') return order >= 0 && startsWith(want.slice(0, -1));
    return order === 0 ? operator.endsWith('=') || !isEqual : order < 0 === operator.startsWith('<');
  });
}

function numbersOf(version: string): number[] {
  return (/^\d+(\.\d+)*/.exec(version)?.[0] ?? '').split('.').map(Number);
}
