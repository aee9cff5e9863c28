import { posix } from 'node:path';
import YAML from 'yaml';
import { z } from 'zod';
import { readText, type Tree } from '../../../bundle/tree.ts';
import { parseJson } from '../../../core/json.ts';
import { foldersUp } from '../capture.ts';
import { globMatcher } from '../globs.ts';

const versions = z.record(z.string(), z.string()).default({});
const manifestSchema = z.object({
  name: z.string().optional().catch(undefined),
  bin: z.union([z.string(), versions]).catch({}),
  scripts: z.record(z.string(), z.unknown()).catch({}),
  dependencies: versions,
  devDependencies: versions,
  optionalDependencies: versions,
  peerDependencies: versions,
  peerDependenciesMeta: z.record(z.string(), z.object({ optional: z.boolean().optional() })).catch({}),
  overrides: z.record(z.string(), z.unknown()).catch({}),
  workspaces: z.union([z.array(z.string()), z.object({ packages: z.array(z.string()) })]).catch([]),
});

// Optional because they are for one system. What needs them lists them again, for every system.
const FOR_ONE_SYSTEM = /fsevents|-(?:linux|darwin|win32|android|freebsd)\b/;

/** One package of the project. */
export interface Member {
  /** Empty, or ending in a slash. */
  folder: string;
  manifest: z.infer<typeof manifestSchema>;
  /** What it asks for, to run and to be tested. */
  wants: Record<string, string>;
}

/** The package that the command ran in, those above it, their workspaces, and the folders that they depend on. */
export async function membersOf(files: Tree, folder: string | undefined): Promise<Member[]> {
  const folders = new Set(foldersUp(folder));
  const members: Member[] = [];
  for (const each of folders) {
    const path = `${each}package.json`;
    if (!files.has(path)) continue;
    const manifest = parseJson(path, await readText(files, path), manifestSchema);
    const wants = Object.fromEntries([
      ...Object.entries(manifest.peerDependencies).filter(([name]) => !manifest.peerDependenciesMeta[name]?.optional),
      ...Object.entries(manifest.optionalDependencies).filter(([name]) => !FOR_ONE_SYSTEM.test(name)),
      ...Object.entries({ ...manifest.dependencies, ...manifest.devDependencies }),
    ]);
    members.push({ folder: each, manifest, wants });
    const { workspaces } = manifest;
    const pnpm = `${each}pnpm-workspace.yaml`;
    const patterns = [
      ...(Array.isArray(workspaces) ? workspaces : workspaces.packages),
      ...(files.has(pnpm) ? pnpmWorkspaces(await readText(files, pnpm)) : []),
    ];
    const isWorkspace = workspaceMatcher(patterns);
    for (const other of patterns.length > 0 ? files.keys() : []) {
      if (
        other.startsWith(each) &&
        other.endsWith('/package.json') &&
        isWorkspace(posix.dirname(other.slice(each.length)))
      )
        folders.add(`${posix.dirname(other)}/`);
    }
    for (const specifier of Object.values(wants)) {
      const local = localPath(each, specifier);
      if (local) folders.add(`${local}/`);
    }
  }
  return members;
}

/** Where a `file:` dependency of the package in `folder` leads. */
export function localPath(folder: string, specifier: string): string | undefined {
  const path = /^(?:file:|link:|portal:|(?=\.{1,2}\/))(.+)/.exec(specifier)?.[1];
  return path && posix.join(folder, path).replace(/\/$/, '');
}

export function pnpmWorkspaces(text: string): string[] {
  return z.object({ packages: z.array(z.string()) }).safeParse(YAML.parseDocument(text).toJS()).data?.packages ?? [];
}

export function workspaceMatcher(patterns: string[]): (folder: string) => boolean {
  const [taken, left] = [false, true].map((negated) =>
    globMatcher(
      patterns
        .filter((pattern) => pattern.startsWith('!') === negated)
        .map((pattern) => `/${pattern.replace(/^!?(?:\.\/)?|\/$/g, '')}/package.json`),
    ),
  ) as [(path: string) => boolean, (path: string) => boolean];
  return (folder) => taken(`${folder}/package.json`) && !left(`${folder}/package.json`);
}

/** The files of a package's programs, by their names. */
export function programsOf({
  name,
  bin,
}: {
  name: string;
  bin: string | Record<string, string>;
}): Record<string, string> {
  return typeof bin === 'string' ? { [posix.basename(name)]: bin } : bin;
}

/** The target of a link at `path`. Both are given from the root. */
export function linkTo(path: string, target: string): string {
  return posix.relative(posix.dirname(`/${path}`), `/${target}`);
}

/** The links by which the project's packages, and their programs, find each other. */
export function memberLinks(members: Member[]): Record<string, string> {
  const links: Record<string, string> = {};
  const link = (path: string, target: string): void => {
    links[path] ??= linkTo(path, target);
  };
  for (const { folder, manifest, wants } of members) {
    const { name, bin } = manifest;
    for (const [dependency, specifier] of Object.entries(wants)) {
      const local = localPath(folder, specifier);
      if (members.some((each) => each.folder === `${local}/`)) link(`node_modules/${dependency}`, local as string);
    }
    if (!name || folder === '') continue;
    link(`node_modules/${name}`, folder);
    for (const [program, path] of Object.entries(programsOf({ name, bin })))
      link(`node_modules/.bin/${program}`, folder + path);
  }
  return links;
}
