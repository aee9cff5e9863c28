import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readTree } from '../bundle/disk.ts';
import { ARCHIVE } from '../bundle/layout.ts';
import { isSuite, SUITE } from '../bundle/suite.ts';
import { fileAt, fileOf, type Tree, type TreeFile } from '../bundle/tree.ts';
import { ContentError } from '../core/errors.ts';
import type { ExecutionOptions } from '../core/options.ts';
import { requireArchives } from '../ecosystem/restore.ts';
import { lintSuite } from '../suite/lint.ts';
import { type Case, Suite } from '../suite/store.ts';
import { Findings } from '../verify/findings.ts';
import { inspectBundle } from '../verify/inspect.ts';
import { requireFolder } from '../verify/verify.ts';

export interface Contents {
  kind: 'bundle' | 'suite';
  files: Tree;
  /** Each bundle among them, whole. */
  bundles: Tree[];
}

/** What goes into an archive. Throws `ContentError` for what would arrive malformed. */
export async function readContents(folder: string, options: ExecutionOptions): Promise<Contents> {
  if (isSuite(folder)) return readSuite(folder, options);
  await requireFolder(folder);
  await requireArchives(folder, options);
  const [files, findings] = [await readTree(folder), new Findings()];
  await inspectBundle(files, findings);
  ContentError.throwIfAny(findings.problems);
  return { kind: 'bundle', files, bundles: [files] };
}

async function readSuite(root: string, options: ExecutionOptions): Promise<Contents> {
  const { findings } = await lintSuite({ ...options, suite: root, history: undefined });
  ContentError.throwIfAny(findings.flatMap(({ level, id, message }) => (level === 'error' ? `${id}: ${message}` : [])));
  const files = new Map<string, TreeFile>();
  const [bundles, shared]: [Tree[], string[]] = [[], []];
  for (const name of [SUITE.marker, SUITE.history, '.gitattributes', '.gitignore'])
    if (existsSync(join(root, name))) files.set(name, await fileAt(join(root, name)));
  for (const { id, folder, record } of (await (await Suite.open(root)).cases()) as Case[]) {
    options.signal?.throwIfAborted();
    const [tree, place] = [await readTree(folder), `${SUITE.cases}/${id}/`];
    files.set(place + SUITE.record, await fileAt(join(folder, SUITE.record)));
    for (const [path, file] of tree) {
      const digest = Object.hasOwn(record.archives, path) && record.archives[path];
      files.set(digest ? `${SUITE.archives}/${digest}` : place + path, file);
      if (digest) shared.push(`${id} ${digest} ${path}\n`);
    }
    if (record.kind === 'bundle') bundles.push(tree);
  }
  files.set(ARCHIVE.shared, fileOf(shared.sort().join('')));
  return { kind: 'suite', files, bundles };
}
