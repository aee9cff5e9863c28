import type { Tree } from '../bundle/tree.ts';

/** What differs between languages for the code that checks and runs a bundle. Trees are of `repro/`. */
export interface Ecosystem {
  /** As in `bundle.json`. */
  language: string;
  /** As people write it. */
  runtimeName: string;
  testFile: string;
  /** The scenario's command line. Its first word is the runtime. */
  command: string[];
  /** The Dockerfile's lines that install the vendored archives. */
  dockerInstall: string;
  /** The manifest and the lock: all that a dependency pin may change. */
  lockFiles: string[];
  /** The folder of `repro/` that `dockerInstall` fills. */
  installFolder: string;
  /** The part of a version within which one runtime may stand in for another. */
  series(version: string): string;
  /** Tags of the official image of a version, best first. */
  imageTags(version: string): string[];
  /** Official images by exact version, pinned to their multi-platform digests. */
  knownImages: Record<string, string>;
  /** Why the lock and its archives would not install offline, with every hash checked. */
  lockProblems(repro: Tree): Promise<string[]>;
  /** What a patch changed in the manifest besides dependency versions. */
  pinProblems(before: Tree, after: Tree): Promise<string[]>;
  /** The platforms that the vendored archives cover, where that may be fewer than amd64 and arm64. */
  platformsOf?(repro: Tree): Promise<string[]>;
  /** Why a patch may not touch this path under `app/`, if the runtime or a tool would load it unasked. */
  hookReason(appPath: string, repro: Tree): string | undefined;
  /** Whether the test file only hands data to the harness, and so can do nothing that the harness does not. */
  isDeclarative(test: string): Promise<boolean>;
  /** This machine's runtime, for the runners that use no image. */
  hostRuntime(version: string | undefined): Promise<HostRuntime>;
}

export interface HostRuntime {
  version: string;
  executable: string;
  /** Files and folders that it needs to start. */
  paths: string[];
  /** The folder of `repro/` that the install makes. */
  installFolder: string;
  /** How to install, from a folder that holds the lock files and `vendor/`. */
  installer(repro?: Tree): Promise<{ command: string[]; paths: string[] }>;
}
