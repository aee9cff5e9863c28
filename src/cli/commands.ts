import type { CommandSpec } from './command.ts';

type Flags = CommandSpec['flags'];

const runner = (byDefault: string): Flags[number] => [
  '--runner <name>',
  `docker, sandbox, host or auto (default: ${byDefault})`,
];
const FORCE: Flags[number] = ['--force', 'replace the output if it exists'];
const OFFLINE: Flags[number] = ['--offline', 'never pull or download'];
const EXECUTION: Flags = [
  ['--repro-only', 'only check that the failure reproduces'],
  ['--runs <n>', 'runs before the patch, and again after it (default: 3)'],
  ['--jobs <n>', 'runs at once (default: one more than the cores, at most 4)'],
  ['--timeout <duration>', 'for one run, such as 30s (default: 180s)'],
  ['--max-memory <size>', 'for one run (default: 1GB)'],
  ['--max-output <size>', 'for one run (default: 16MB)'],
  ['--platform <platform>', "such as linux/amd64 (default: the engine's)"],
  OFFLINE,
];

export const COMMANDS: CommandSpec[] = [
  {
    name: 'run',
    summary: 'Turn a ticket into a bundle, and verify it',
    arguments: [['[input...]', "the folder that holds the ticket's files, or the files"]],
    flags: [
      ['-o, --out <folder>', 'where to write the bundle'],
      ['--patch <file>', "the fix: a diff against the customer's paths, or a corrected copy of the snippet"],
      ['--resume', 'go on from the bundle in the output folder, keeping your edits'],
      FORCE,
      ['--adapter <name>', 'what writes the reproduction: builtin, which needs no model (default: builtin)'],
      runner('auto'),
      ['--base-image <image>', "build on this image (default: the official one of the customer's runtime)"],
      ...EXECUTION,
      ['--max-input <size>', 'for one input file (default: 2GB for a log, else 256MB)'],
    ],
    examples: [
      'faultcase run ticket/ -o bundle --patch fix.patch',
      'faultcase run -o bundle --resume --patch fixed-snippet.js',
    ],
    exits:
      '0 verified; 1 the patch or scenario is at fault; 2 nothing decided; 3 too little evidence; 5 reproduced, no fix',
    load: () => import('./run.ts'),
  },
  {
    name: 'verify',
    summary: 'Prove that a bundle fails before its patch and passes after it',
    arguments: [['<bundle>', "the bundle's folder"]],
    flags: [
      runner('docker'),
      ['--base-image <image>', "run on this image in place of the bundle's"],
      ...EXECUTION,
      ['--no-write', 'leave fix/verification.json as it is'],
    ],
    examples: ['faultcase-verify bundle', 'faultcase-verify bundle --runner sandbox --json'],
    exits: '0 verified; 1 the bundle, patch or scenario is at fault; 2 nothing decided',
    load: () => import('./verify.ts'),
  },
  {
    name: 'demo',
    summary: 'Take a shipped ticket all the way to a verified bundle',
    arguments: [],
    flags: [
      ['-o, --out <folder>', 'where to write the bundle (default: a new temporary folder)'],
      FORCE,
      runner('auto, else host'),
      OFFLINE,
    ],
    examples: ['faultcase demo -o faultcase-demo'],
    exits: 'as for run',
    load: () => import('./demo.ts'),
  },
  {
    name: 'doctor',
    summary: 'Say which runners work, and how to mend the others',
    arguments: [],
    flags: [],
    examples: ['faultcase doctor'],
    exits: '0 docker or the sandbox works; 2 neither does',
    load: () => import('./doctor.ts'),
  },
];
