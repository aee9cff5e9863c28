import type { Sufficient } from '../../gate/gate.ts';
import { isFromRegistry, isTool } from './named.ts';

export interface TracedPackages {
  /** Those that the customer's code calls. */
  called: string[];
  /** Those, and the one that calls their code; or, where the trace has none of their code, its first package. */
  outermost: string[];
}

export function tracedPackages(evidence: Sufficient): TracedPackages {
  const { authoring, failure } = evidence;
  const owners = failure.frames.map((frame) => authoring.ownerOf(frame)).filter(({ kind }) => kind !== 'runtime');
  const packagesWhere = (holds: (at: number) => boolean): string[] => {
    const names = owners.flatMap((owner, at) => (owner.kind === 'library' && holds(at) ? owner.name : []));
    const usable = names.filter((name) => authoring.packageName(name) && !isTool(name));
    return [...new Set(usable)].filter((name) => isFromRegistry(evidence, name));
  };
  const called = packagesWhere((at) => owners[at - 1]?.kind === 'app');
  const callers = packagesWhere((at) => owners[at + 1]?.kind === 'app');
  const hasOwnCode = owners.some(({ kind }) => kind === 'app');
  const outermost = hasOwnCode ? [...new Set([...called, ...callers])] : packagesWhere(() => true).slice(0, 1);
  return { called, outermost };
}
