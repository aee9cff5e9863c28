import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type ExecutionOptions, step } from '../../../core/options.ts';
import { wordsOf } from '../../../pipeline/capture/capture.ts';
import type { Place } from '../../../pipeline/capture/host/place.ts';
import { type Project, readWorkingTree, type WorkingTree } from '../../../pipeline/capture/host/project.ts';
import type { PythonEnvironment } from '../../../pipeline/capture/packages/python-environment.ts';
import type { Line } from '../line.ts';

/** The user's project as it was when the search began. */
export interface Site {
  place: Place;
  /** The folder whose node_modules the command uses: empty, or ending in a slash. */
  home: string;
  working: WorkingTree;
  command: string[];
  words: string[];
  python?: PythonEnvironment;
}

/** The packages that a candidate gets in place of the user's. */
export interface Installed {
  /** Paths of the working tree that must not be in the copy. */
  absent: string[];
  nodeModules?: string;
  /** Links that the project's own packages find each other by. */
  links?: Record<string, string>;
  /** It goes before the user's environment. */
  sitePackages?: string;
}

export interface Layout extends Omit<Installed, 'links'> {
  project: Project;
  /** The commit that the project is from. */
  base?: string;
}

export interface HostCandidates extends Pick<Line, 'candidates' | 'looksBack'> {
  site: Site;
  layOut(id: string): Promise<Layout>;
}

export async function readSite(
  { place, home, command }: Pick<Site, 'place' | 'home' | 'command'>,
  scratch: string,
  options: ExecutionOptions,
): Promise<Site> {
  step(options, 'Reading the project');
  const snapshot = join(scratch, 'snapshot');
  await mkdir(snapshot);
  return { place, home, command, words: wordsOf(command), working: await readWorkingTree(place, snapshot, options) };
}

export function layoutOf({ files, links }: Project, installed: Installed): Layout {
  return { ...installed, project: { files, links: { ...installed.links, ...links } } };
}
