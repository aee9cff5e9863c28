import { ContentError } from '../core/errors.ts';

/** The registry was reached, and has no releases that fit together. */
export class Unresolvable extends ContentError {
  /** The packages that the package manager blames. */
  readonly blamed: string[];
  /** The registry has no package of that name at all. */
  readonly isUnknown: boolean;

  constructor(message: string, blamed: string[], isUnknown = false) {
    super(message);
    this.blamed = blamed;
    this.isUnknown = isUnknown;
  }
}
