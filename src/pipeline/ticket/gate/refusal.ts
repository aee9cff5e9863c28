import type { Missing } from '../../../bundle/refusal.ts';

/** The inputs do not suffice. Any stage may find that out. */
export class Refused extends Error {
  override name = 'Refused';
  readonly missing: Missing[];
  hypotheses: string[] = [];

  constructor(...missing: Missing[]) {
    super(missing.map(({ why }) => why).join(' '));
    this.missing = missing;
  }

  suspecting(hypotheses: string[]): this {
    this.hypotheses = hypotheses;
    return this;
  }
}
