import { realpath } from 'node:fs/promises';
import { resolve } from 'node:path';
import { z } from 'zod';
import { findRepository, git } from '../../core/git.ts';
import { tryParseJson } from '../../core/json.ts';
import { contains } from '../../core/paths.ts';

/** The hook's folder, in whichever working tree of its repository the Stop event says that the agent is. */
export async function folderToProve(event: string, hookFolder: string): Promise<string> {
  const { cwd } = tryParseJson(event, z.object({ cwd: z.string() })) ?? {};
  const repository = cwd && (await findRepository(hookFolder));
  if (!repository) return hookFolder;
  const listing = await git(hookFolder, ['worktree', 'list', '--porcelain']);
  const listed = [...listing.toString().matchAll(/^worktree (.+)$/gm)].map(([, path = '']) => path);
  const trees = await Promise.all(listed.map(withoutLinks));
  const agentFolder = await withoutLinks(cwd);
  // Claude Code makes its worktrees inside the main one, so the deepest counts.
  const [tree] = trees.filter((each) => contains(each, agentFolder)).sort((a, b) => b.length - a.length);
  return tree ? resolve(tree, repository.prefix) : hookFolder;
}

function withoutLinks(path: string): Promise<string> {
  return realpath(path).catch(() => resolve(path));
}
