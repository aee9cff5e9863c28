import { existsSync, readdirSync, readFileSync, rmdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import Docker from 'dockerode';
import { execa, execaSync } from 'execa';
import { folder } from './files.js';
import { loadImage } from './images.js';
import { eventually } from './processes.js';

export const SHELL_IMAGE = 'shell:1';
export const canStartEngine =
  process.getuid?.() === 0 && !execaSync('dockerd', ['--version'], { reject: false }).failed;

/**
 * An engine that a test may fill or kill. Its disk is 96 MB of memory, and it is process 1 of namespaces of
 * its own, so that whatever it started goes with it. It has only a loopback. An `empty` one has no image either.
 */
export async function startOwnEngine({ empty = false, megabytes = 96 } = {}) {
  const state = folder({ 'daemon.json': '{}' });
  const socketPath = join(state, 'docker.sock');
  const group = `faultcase-test-${process.pid}-${basename(state)}`;
  const script = `ip link set lo up; mount -t tmpfs tmpfs /run; mkdir /run/disk; mount -t tmpfs -o size=${megabytes}m tmpfs /run/disk
    exec dockerd --config-file=daemon.json --host=unix://${socketPath} --data-root=/run/disk/data \
      --storage-driver=vfs --bridge=none --iptables=false --exec-opt native.cgroupdriver=cgroupfs --cgroup-parent=/${group}`;
  const namespaces = ['--net', '--mount', '--pid', '--mount-proc', '--kill-child'];
  const child = execa('setpriv', ['--pdeathsig=KILL', 'unshare', ...namespaces, 'sh', '-ec', script], {
    cwd: state,
    reject: false,
  });
  const docker = new Docker({ socketPath, host: undefined });
  const ended = child.then(({ stderr }) => Promise.reject(new Error(`The engine ended: ${stderr}`)));
  await Promise.race([ended, eventually(() => docker.ping())]);
  if (!empty)
    await loadImage(docker, SHELL_IMAGE, (await docker.version()).Arch, await programs('sh', 'sleep', 'true'));
  return {
    docker,
    endpoint: { url: `unix://${socketPath}` },
    /** Put before a command, it runs that on the engine's own loopback. */
    beside: ['nsenter', `--net=/proc/${child.pid}/ns/net`],
    /** Its disk, as seen from here. */
    disk: `/proc/${child.pid}/root/run/disk`,
    kill: () => child.kill('SIGKILL'),
    async close() {
      child.kill('SIGKILL');
      await child;
      const roots = ['', ...readdirSync('/sys/fs/cgroup')].map((name) => join('/sys/fs/cgroup', name, group));
      await eventually(() => roots.forEach(removeControlGroup));
    },
  };
}

/** These programs of this machine, with their libraries. */
export async function programs(...names) {
  const paths = names.map((name) => `/bin/${name}`);
  const libraries = (await execa('ldd', paths)).stdout.match(/\/\S+(?= \()/g);
  return Object.fromEntries([...paths, ...libraries].map((path) => [path.slice(1), readFileSync(path)]));
}

function removeControlGroup(path) {
  if (!existsSync(path)) return;
  for (const entry of readdirSync(path, { withFileTypes: true }))
    if (entry.isDirectory()) removeControlGroup(join(path, entry.name));
  rmdirSync(path);
}
