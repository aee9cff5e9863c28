/** What a source file needs in order to run. */
export interface Program {
  extension: string;
  /** Whether it does or defines anything, unlike a stray word or value that happens to parse. */
  substantial: boolean;
  /** Whether it needs the runtime's module mode. Undefined where either would do. */
  isModule?: boolean;
  /** It is a piece of a file, which runs only through a caller. */
  isFragment?: boolean;
  packages: string[];
  /** Packages that it imports and can do without. */
  optionalPackages?: string[];
  localImports: string[];
  variables: Variable[];
}

/** An environment variable that a program reads. */
export interface Variable {
  name: string;
  /** The program falls back on a value of its own. */
  hasDefault: boolean;
  parsedAs?: 'number' | 'json';
}

/** What a program gets for a key or a setting that nobody stated. */
export const STAND_IN = 'faultcase-fake-value';
