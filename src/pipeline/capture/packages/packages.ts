import type { Tree } from '../../../bundle/tree.ts';
import type { ExecutionOptions } from '../../../core/options.ts';
import type { Authoring } from '../../../ecosystem/authoring.ts';
import type { Capture } from '../capture.ts';

/** What differs between languages in taking over a project's dependencies. */
export interface Packages {
  authoring: Authoring;
  /** The programs that start code of this language, by base name. */
  programs: RegExp;
  /** Files in which a project names its runtime's version. */
  versionFiles: string[];
  /** Throws `ContentError` for packages that cannot be had. */
  lock(capture: Capture, runtimeVersion: string, options: ExecutionOptions): Promise<Locked>;
  /** The lock files and archives that a fix needs. Empty where it changes no version. */
  relock(repro: Tree, before: Tree, after: Tree, folder: string, options: ExecutionOptions): Promise<Tree>;
  /** The fix changes the version of a package. Both sides then come from the project's lock, and not from what is installed. */
  movesVersions?(before: Tree, after: Tree, folder: string): Promise<boolean>;
  /** What the project's manifests and lock ask for. It asks no registry. */
  stated(files: Tree, folder: string): Promise<Stated>;
  /** `scenario`, also declaring the development packages that a fix adds for these tests of its own. */
  withTestPackages?(scenario: Tree, after: Tree, tests: Tree): Promise<Tree>;
  /**
   * Where a past fix changed a version, the user's installed packages already have the fix. Installs the earlier ones
   * under `dir`, with no scripts, and resolves to their folder.
   */
  installBefore?(
    before: Tree,
    after: Tree,
    folder: string,
    dir: string,
    options: ExecutionOptions,
  ): Promise<string | undefined>;
  /** A manifest's text without what has no bearing on a run but through the lock. */
  settingsIn(path: string, text: string): string;
  /** The test file. `fields` are the arguments of the harness's `command`. */
  renderTest(fields: [key: string, value: unknown][]): string;
}

export interface Stated {
  /** Each with its one version, or its range where nothing pins it. */
  direct: Record<string, string>;
  /** The versions that the lock has of any package. */
  pins: Map<string, string[]>;
  /** Some come from archives in the project, which no version identifies. */
  hasArchives: boolean;
}

export interface Locked {
  /** The lock files and `vendor/`. */
  files: Tree;
  /** Links that the command needs to find its packages. */
  links: Record<string, string>;
  /** More arguments for the harness. */
  fields?: Record<string, unknown>;
  /** What the user should know. */
  notes: string[];
}

export const TEST_COMMENT =
  'Runs the captured command, and ends as it does. faultcase reads the failure from its output.';

export function changedVersions(before: Record<string, string>, after: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(after).filter(([name, version]) => before[name] !== version));
}
