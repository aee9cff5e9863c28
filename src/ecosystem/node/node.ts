import { dirname } from 'node:path';
import type { Ecosystem, HostRuntime } from '../ecosystem.ts';
import { lockProblems, pinProblems } from './check.ts';
import { LOCK, MANIFEST } from './lockfile.ts';
import { findNpm } from './npm.ts';

const INSTALL = ['ci', '--offline', '--ignore-scripts', '--no-audit', '--no-fund'];
const CONFIG_FILE =
  /^(package(-lock)?\.json|npm-shrinkwrap\.json|\.(npm|yarn|node)rc(\.\w+)?|[tj]sconfig(\..+)?\.json|(jest|vitest|vite|babel|node)\.config\..+|\.(mocha|babel)rc.*|\.pnp\..+)$/;

export const node: Ecosystem = {
  language: 'node',
  runtimeName: 'Node',
  testFile: 'failing_test.mjs',
  command: ['node', 'failing_test.mjs'],
  dockerInstall: [
    `COPY ${MANIFEST} ${LOCK} ./`,
    'COPY vendor/ vendor/',
    `RUN npm ${INSTALL.join(' ')} --cache /tmp/npm && rm -rf /tmp/npm`,
  ].join('\n'),
  lockFiles: [MANIFEST, LOCK],
  installFolder: 'node_modules',
  series: (version) => version.split('.')[0] as string,
  imageTags: (version) => [`node:${version}-bookworm-slim`, `node:${version}-slim`],
  knownImages: {
    '16.20.2': 'node:16.20.2-bookworm-slim@sha256:89061680359f5d9103d24f0066e2c96a8018c24d5c4fe8eb8d59d16dd4ab64ba',
    '18.20.8': 'node:18.20.8-bookworm-slim@sha256:f9ab18e354e6855ae56ef2b290dd225c1e51a564f87584b9bd21dd651838830e',
    '20.20.2': 'node:20.20.2-bookworm-slim@sha256:2cf067cfed83d5ea958367df9f966191a942351a2df77d6f0193e162b5febfc0',
    '22.22.0': 'node:22.22.0-bookworm-slim@sha256:dd9d21971ec4395903fa6143c2b9267d048ae01ca6d3ea96f16cb30df6187d94',
    '24.13.0': 'node:24.13.0-bookworm-slim@sha256:4660b1ca8b28d6d1906fd644abe34b2ed81d15434d26d845ef0aced307cf4b6f',
    '26.1.0': 'node:26.1.0-bookworm-slim@sha256:8c676dbdbfc322815df09c910e80685fc5de08baa21c3b6189627e302b1bf131',
  },
  lockProblems,
  pinProblems,
  hookReason(appPath) {
    const parts = appPath.toLowerCase().split('/');
    if (parts.includes('node_modules')) return 'it would shadow a dependency';
    return CONFIG_FILE.test(parts.at(-1) as string)
      ? 'Node, npm or a test runner would load it as settings'
      : undefined;
  },
  isDeclarative: async (test) => (await import('./test-file.ts')).isDeclarative(test),
  hostRuntime,
};

async function hostRuntime(): Promise<HostRuntime> {
  // Left on, the report looks up the name of every open socket, and that can take seconds.
  Object.assign(process.report, { excludeNetwork: true });
  const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] };
  return {
    version: process.versions.node,
    executable: process.execPath,
    paths: [process.execPath, ...sharedObjects.filter((path) => path.startsWith('/'))],
    installFolder: node.installFolder,
    async installer() {
      const npm = findNpm();
      return { command: [process.execPath, npm, ...INSTALL], paths: [dirname(dirname(npm))] };
    },
  };
}
