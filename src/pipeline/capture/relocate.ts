import { posix } from 'node:path';
import { escapeRegex } from '../../core/text.ts';
import { APP_ROOT } from '../../signature/command/failures.ts';

const ON_A_DRIVE = /^[A-Za-z]:[\\/]/;

/** Turns the paths under these roots into those that the bundle has. */
export function relocator(roots: string[]): (text: string) => string {
  const onDrives = roots.filter((root) => ON_A_DRIVE.test(root));
  const others = roots.filter((root) => root.length > 1 && !ON_A_DRIVE.test(root));
  const plain = anyOf(others.flatMap((root) => [root, encodeURI(root)]));
  // As it is, in a quoted string, with forward slashes, and in a file URL.
  const windows = anyOf(
    onDrives.flatMap((root) => {
      const forward = root.replaceAll('\\', '/');
      return [root, root.replaceAll('\\', '\\\\'), forward, `/${encodeURI(forward)}`];
    }),
  );
  const [here, there] = [new RegExp(plain, 'g'), new RegExp(String.raw`${windows}((?:\\{1,2}[\w.@+-]+)*)`, 'gi')];
  return (text) => {
    const moved = others.length > 0 ? text.replace(here, APP_ROOT) : text;
    return onDrives.length > 0 ? moved.replace(there, (_, rest) => APP_ROOT + rest.replace(/\\+/g, '/')) : moved;
  };
}

/** A command that was typed on Windows, for Linux. `isOwn` knows the project's files and folders, from the command's. */
export function fromWindows(command: string[], isOwn: (path: string) => boolean): string[] {
  return command.map((word, i) => {
    const forward = word.replaceAll('\\', '/');
    if (isOwn(posix.normalize(forward.replace(/^--?[\w-]+=|::.*/gs, '')))) return forward;
    return i === 0 ? forward.replace(/\.(?:exe|cmd)$/i, '').replace('/Scripts/', '/bin/') : word;
  });
}

function anyOf(paths: string[]): string {
  const longestFirst = paths.sort((a, b) => b.length - a.length).map(escapeRegex);
  return String.raw`(?<![\w.-](?<!\[\d{0,3}m))(?:${longestFirst.join('|')})(?![\w-]|\.\w)`;
}
