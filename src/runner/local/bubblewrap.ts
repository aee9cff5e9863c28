import { dropFromRoot, type Isolation, isRoot } from './isolation.ts';

export const bubblewrap: Isolation = {
  name: 'bubblewrap',
  wrap({ command, cwd, mounts, limits, uid }) {
    const identity = isRoot()
      ? []
      : ['--unshare-user', '--uid', String(uid), '--gid', String(uid), '--cap-drop', 'ALL'];
    const scratch = (path: string): string[] => [
      '--perms',
      '1777',
      '--size',
      String(limits.memoryBytes),
      '--tmpfs',
      path,
    ];
    return [
      ...['bwrap', '--unshare-net', '--unshare-pid', '--unshare-ipc', '--unshare-uts', '--hostname', 'sandbox'],
      ...[
        '--die-with-parent',
        ...identity,
        '--proc',
        '/proc',
        '--dev',
        '/dev',
        ...scratch('/dev/shm'),
        ...scratch('/tmp'),
      ],
      ...mounts.flatMap(({ source, target, writable }) => [
        // Left to itself, bubblewrap makes a mount's parents private to root.
        ...['--perms', '0755', '--dir', target.replace(/\/[^/]*$/, '') || '/'],
        ...[writable ? '--bind' : '--ro-bind', source, target],
      ]),
      ...['--remount-ro', '/dev', '--remount-ro', '/', '--chdir', cwd, '--'],
      ...(isRoot() ? dropFromRoot(uid) : []),
      ...command,
    ];
  },
};
