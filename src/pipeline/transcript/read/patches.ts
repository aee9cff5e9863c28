import { parsePatch, type StructuredPatch } from 'diff';
import { absolute, type Effect, type Hunk } from './call.ts';

const SECTION = /^\*\*\* (Add|Update|Delete) File: (.+)$/;

/** Of the patch format of Codex, which Cursor also writes. */
export function patchEffects(patch: string, cwd: string): Effect[] {
  const sections: { verb: string; path: string; lines: string[] }[] = [];
  for (const line of patch.trimEnd().split(/\r?\n/)) {
    const [, verb, name = ''] = SECTION.exec(line) ?? [];
    if (line.trimEnd() === '*** End Patch') break;
    if (verb) sections.push({ verb, path: absolute(cwd, name.trim()), lines: [] });
    else sections.at(-1)?.lines.push(line);
  }
  return sections.flatMap(({ verb, path, lines }): Effect[] => {
    if (verb === 'Delete') return [{ path, is: 'remove' }];
    if (verb === 'Add') {
      const added = lines.filter((line) => line.startsWith('+'));
      return [{ path, is: 'write', text: added.map((line) => `${line.slice(1)}\n`).join('') }];
    }
    const moved = /^\*\*\* Move to: (.+)/.exec(lines[0] ?? '')?.[1];
    const update: Effect = { path, is: 'hunks', hunks: hunksIn(moved ? lines.slice(1) : lines) };
    const target = moved ? absolute(cwd, moved.trim()) : path;
    return target === path ? [update] : [update, { path: target, is: 'copy', from: path }, { path, is: 'remove' }];
  });
}

/** Of a unified diff, as `patch -pN` reads it. Undefined where it is not one. */
export function diffEffects(diff: string, cwd: string, strip: number): Effect[] | undefined {
  const place = (name = '/dev/null'): string | undefined =>
    name === '/dev/null' ? undefined : absolute(cwd, name.split('/').slice(strip).join('/'));
  return parsed(diff)?.flatMap((file): Effect[] => {
    const [from, path, hunks] = [place(file.oldFileName), place(file.newFileName), hunksOf(file)];
    if (!path) return from ? [{ path: from, is: 'remove' }] : [];
    const update: Effect = { path, is: 'hunks', hunks };
    if (!from) return [{ path, is: 'absent' }, { path, is: 'write', text: '' }, update];
    return file.isRename ? [{ path, is: 'copy', from }, { path: from, is: 'remove' }, update] : [update];
  });
}

export function diffHunks(diff: string): Hunk[] | undefined {
  return parsed(diff)?.flatMap(hunksOf);
}

function parsed(diff: string): StructuredPatch[] | undefined {
  try {
    const files = parsePatch(diff);
    return files.some(({ hunks }) => hunks.length > 0) ? files : undefined;
  } catch {
    return undefined;
  }
}

function hunksOf({ hunks }: StructuredPatch): Hunk[] {
  return hunks.map(({ oldStart, lines }) => ({
    start: oldStart,
    lines: lines.filter((line) => !line.startsWith('\\')).map((line) => line || ' '),
  }));
}

function hunksIn(lines: string[]): Hunk[] {
  const hunks: (Hunk & { anchors: string[] })[] = [{ lines: [], anchors: [] }];
  for (const line of lines) {
    if (line.startsWith('@@') && hunks.at(-1)?.lines.length) hunks.push({ lines: [], anchors: [] });
    const hunk = hunks.at(-1) as (typeof hunks)[number];
    if (line.trim() === '*** End of File') hunk.atEnd = true;
    else if (!line.startsWith('@@')) hunk.lines.push(line || ' ');
    else if (line.slice(2).trim() !== '') hunk.anchors.push(line.slice(3));
  }
  return hunks.filter((hunk) => hunk.lines.length > 0);
}
