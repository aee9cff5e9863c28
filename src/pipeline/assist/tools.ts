import { createHmac } from 'node:crypto';
import { z } from 'zod';
import { PATHS, WORKSPACE } from '../../bundle/layout.ts';
import { linesOf } from '../../bundle/lines.ts';
import { collides } from '../../bundle/patch.ts';
import { isPlainPath } from '../../bundle/patch-parse.ts';
import { filterTree, mergeTrees, readText, type Tree, type TreeFile, underFolder } from '../../bundle/tree.ts';
import { writeAtomically } from '../../core/atomic.ts';
import { ContentError } from '../../core/errors.ts';
import { formatBytes } from '../../core/limits.ts';
import { remove } from '../../core/paths.ts';
import type { Desk } from './desk.ts';
import type { Tool } from './models/model.ts';
import { pageOf } from './page.ts';
import { SentBack, type Stage } from './stage.ts';
import { FROZEN, isAmong } from './workspace.ts';

const PAGE = 24_000;
const MOST_LISTED = 300;
const MOST_FOUND = 60;
const AROUND = 150;
const path = z.string().max(300);

/** All that a model can read. It is a list of files, so no path leads anywhere else. */
export async function readable(desk: Desk): Promise<Tree> {
  return mergeTrees(
    filterTree(desk.tree, (each) => isAmong(each, FROZEN) && !isAmong(each, [PATHS.vendor, PATHS.tls, PATHS.compiled])),
    underFolder(WORKSPACE.sdk, await desk.sources()),
    underFolder(WORKSPACE.draft, await desk.workspace.readDraft()),
  );
}

/** All that a model can do. */
export function toolsFor(desk: Desk, stage: Stage): Tool[] {
  const { rehearse } = stage;
  const tools = [
    tool(
      'list_files',
      'Lists a folder: its files with their sizes, and its folders.',
      { folder: path.describe('Empty for the top') },
      (input) => list(desk, input.folder),
    ),
    tool(
      'read_file',
      'Reads a page of a file. Each line starts with its number and a tab.',
      { path, from_line: z.int().min(1).optional() },
      (input) => read(desk, input.path, input.from_line),
    ),
    tool(
      'search',
      'Finds the lines that hold a text, as it is written, in a file or folder.',
      { text: z.string().min(2), path },
      (input) => search(desk, input.text, input.path),
    ),
    tool('write_file', `Writes a whole file in ${WORKSPACE.draft}.`, { path, content: z.string() }, (input) =>
      write(desk, stage, input.path, input.content),
    ),
    tool(
      'edit_file',
      `Replaces a text that occurs once in a file in ${WORKSPACE.draft}.`,
      { path, old_text: z.string().min(1), new_text: z.string() },
      async (input) => {
        const [before, ...after] = (await readText(await readable(desk), input.path)).split(input.old_text);
        if (after.length !== 1)
          throw new ContentError(`old_text occurs ${after.length} times in that file, and must occur once.`);
        return write(desk, stage, input.path, before + input.new_text + after[0]);
      },
    ),
    tool('delete_file', `Removes a file from ${WORKSPACE.draft}.`, { path }, (input) =>
      write(desk, stage, input.path, undefined),
    ),
  ];
  if (!rehearse) return tools;
  const run = tool(
    'run_scenario',
    'Runs the draft as it is, with no network, and says what happened. It is no attempt.',
    {},
    async () => {
      try {
        return desk.scrub(await rehearse(desk, await desk.workspace.readDraft()));
      } catch (error) {
        if (!(error instanceof ContentError)) throw error;
        throw new ContentError(
          desk.scrub([error.message, ...(error instanceof SentBack ? [error.run] : [])].join('\n\n')),
        );
      } finally {
        await desk.workspace.save();
      }
    },
  );
  const sign = tool(
    'hmac',
    'Computes an HMAC, as for the signature of a webhook.',
    {
      algorithm: z.enum(['sha1', 'sha256', 'sha512']),
      key: z.string(),
      key_encoding: z.enum(['utf8', 'base64', 'hex']).optional(),
      text: z.string(),
      encoding: z.enum(['hex', 'base64', 'base64url']),
    },
    async ({ algorithm, key, key_encoding, text, encoding }) =>
      createHmac(algorithm, Buffer.from(key, key_encoding)).update(text).digest(encoding),
  );
  return [...tools, run, sign];
}

function tool<Shape extends z.ZodRawShape>(
  name: string,
  description: string,
  shape: Shape,
  call: (input: z.infer<z.ZodObject<Shape>>) => Promise<string>,
): Tool {
  return { name, description, input: z.strictObject(shape), call };
}

/** The file at a path, or those under it. */
async function within(desk: Desk, given: string): Promise<{ files: [string, TreeFile][]; prefix: string }> {
  const place = given.replace(/^\.(\/|$)|\/$/g, '');
  const prefix = place && `${place}/`;
  const files = [...(await readable(desk))].filter(([each]) => each === place || each.startsWith(prefix));
  if (files.length === 0)
    throw new ContentError('There is no such file or folder. Paths start at the top that list_files shows.');
  return { files, prefix };
}

async function list(desk: Desk, folder: string): Promise<string> {
  const { files, prefix } = await within(desk, folder);
  const entries = files.map(([each, { size }]) => {
    const end = each.indexOf('/', prefix.length);
    return end < 0 ? `${each} (${formatBytes(size)})` : each.slice(0, end + 1);
  });
  const sorted = [...new Set(entries)].sort();
  const more = sorted.length > MOST_LISTED ? [`(${sorted.length - MOST_LISTED} more)`] : [];
  return [...sorted.slice(0, MOST_LISTED), ...more].join('\n');
}

async function read(desk: Desk, given: string, from = 1): Promise<string> {
  const { files, prefix } = await within(desk, given);
  const file = files.find(([each]) => `${each}/` === prefix)?.[1];
  if (!file) throw new ContentError('That is a folder.');
  const { text, next } = await pageOf(file, from, PAGE, true);
  return desk.scrub(text) + (next ? `(It goes on at line ${next}.)` : '(End of the file.)');
}

async function search(desk: Desk, wanted: string, given: string): Promise<string> {
  const found: string[] = [];
  for (const [each, file] of (await within(desk, given)).files) {
    desk.options.signal?.throwIfAborted();
    if (typeof file.content !== 'string' && !file.content.includes(wanted)) continue;
    for await (const [line, raw] of linesOf(file)) {
      // Scrubbed first, or a secret could be guessed, or shown in part.
      const text = raw.includes(wanted) ? desk.scrub(raw) : '';
      const at = text.indexOf(wanted);
      if (at >= 0) found.push(`${each}:${line}: ${text.slice(Math.max(0, at - AROUND), at + 2 * AROUND).trim()}`);
      if (found.length === MOST_FOUND) return `${found.join('\n')}\n(There may be more.)`;
    }
  }
  return found.join('\n') || 'No line holds that.';
}

/** With no content, removes the file. */
async function write(
  { workspace }: Desk,
  { writes }: Stage,
  given: string,
  content: string | undefined,
): Promise<string> {
  const name = given.startsWith(WORKSPACE.draft) ? given.slice(WORKSPACE.draft.length) : '';
  const draft = await workspace.readDraft();
  const isOdd = name.split('/').some((part) => Buffer.byteLength(part) > 200);
  if (!isPlainPath(name) || isOdd || !isAmong(name, writes))
    throw new ContentError(
      `Only these may be written now: ${writes.map((each) => WORKSPACE.draft + each).join(', ')}.`,
    );
  const others = [...draft].filter(([each]) => each !== name);
  const clash = others.find(([each]) => collides(each, name));
  if (clash) throw new ContentError(`That path clashes with ${WORKSPACE.draft}${clash[0]}.`);
  if (content === undefined && !draft.has(name)) throw new ContentError('There is no such file.');
  // An empty folder may be in the way.
  if (content === undefined || !draft.has(name)) await remove(workspace.at(given));
  if (content !== undefined) await writeAtomically(workspace.at(given), content, 0o644);
  return 'Done.';
}
