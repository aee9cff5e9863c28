/** What the user knows and the ticket does not say. */
export interface Hints {
  /** The function to call: `NAME`, or `FILE:NAME`. */
  entry?: string;
  /** Its arguments, as JSON values. */
  args?: unknown[];
  /** A file that describes the vendor's API, for healthy responses. */
  openapi?: string;
  /** A fixture file whose routes answer what the ticket does not. */
  fixture?: string;
  /** Builds to use in place of the ticket's: each a `.tgz`, a `.whl` or `PKG@VERSION`. */
  with?: string[];
}
