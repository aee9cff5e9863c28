import { needing } from '../support/runners.js';
import { contractTests } from './contract.js';

const SPARE_UID = 60_650;
const SANDBOXES = ['bubblewrap', 'unshare'];
const TARGETS = [
  ...['docker', ...SANDBOXES, 'host'].map((kind) => ({ kind })),
  // Anyone but root is an ordinary user already.
  ...(process.getuid?.() === 0 ? SANDBOXES.map((kind) => ({ kind, uid: SPARE_UID })) : []),
];

for (const { kind, uid } of TARGETS)
  needing(kind, `the runner${uid ? ', as an ordinary user,' : ''}`, () => contractTests(kind, uid));
