import type { CommandSpec } from './command.ts';

type Flags = CommandSpec['flags'];

const runner = (byDefault: string): Flags[number] => [
  '--runner <name>',
  `docker, sandbox, host or auto (default: ${byDefault})`,
];
const FORCE: Flags[number] = ['--force', 'replace the output if it exists'];
const MAX_INPUT: Flags[number] = ['--max-input <size>', 'for one input file (default: 2GB for a log, else 256MB)'];
const PICK: Flags[number] = [
  '--pick <n>',
  'which of several failures, as `faultcase signature` numbers them (default: 1)',
];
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
    arguments: [['[input...]', 'what the customer sent: a folder, files, a zip, a mail, or - for standard input']],
    flags: [
      ['-o, --out <folder>', 'where to write the bundle'],
      ['--patch <file>', "the fix: a diff against the customer's paths, or a corrected copy of the snippet"],
      ['--each <folder>', 'treat everything in this folder as a ticket of its own, and group them by bug'],
      ['--resume', 'go on from the bundle in the output folder, keeping your edits'],
      FORCE,
      PICK,
      ['--entry <name>', 'the function to call, as NAME or FILE:NAME (default: worked out from the trace)'],
      ['--args <json>', "that function's arguments, as a JSON array"],
      ['--openapi <file>', "the vendor's OpenAPI or Swagger file, for responses that the ticket lacks"],
      ['--fixture <file>', 'a fixture.json whose routes answer what the ticket does not'],
      ['--with <package>', 'use this build: ./sdk.tgz, ./sdk.whl or PKG@VERSION; may be repeated', 'repeatable'],
      ['--search-timeout <duration>', 'for the whole search, for a fault and for a fix (default: 120s)'],
      ['--adapter <name>', 'what writes the reproduction: builtin, which needs no model (default: builtin)'],
      runner('auto'),
      ['--base-image <image>', "build on this image (default: the official one of the customer's runtime)"],
      ...EXECUTION,
      MAX_INPUT,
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
      ['--patch <file>', "try this diff, from the bundle's root, in place of the bundle's; changes nothing"],
      ['--against <file>', 'every failure must also match this golden signature'],
      ['--coverage', 'the scenario must execute lines that the patch adds'],
      ['--require-fix', 'do not accept a classic server_contract bundle'],
      ['--base-image <image>', "run on this image in place of the bundle's"],
      ...EXECUTION,
      ['--no-write', 'leave fix/verification.json as it is'],
    ],
    examples: ['faultcase-verify bundle', 'faultcase-verify bundle --runner sandbox --json'],
    exits: '0 verified; 1 the bundle, patch or scenario is at fault; 2 nothing decided',
    load: () => import('./verify.ts'),
  },
  {
    name: 'signature',
    summary: 'Say what failure a log holds, and write its golden signature',
    arguments: [['<log>', "a log, - for standard input, or the folder that holds a ticket's files"]],
    flags: [['-o, --out <file>', 'write the signature here, for `verify --against`'], FORCE, PICK, MAX_INPUT],
    examples: [
      'faultcase signature error.log -o golden_signature.json',
      'kubectl logs api | faultcase signature - --pick 2',
    ],
    exits: '0 a failure was found; 2 nothing decided; 3 the log holds none',
    load: () => import('./signature.ts'),
  },
  {
    name: 'compare',
    summary: 'Say whether two failures are the same bug',
    arguments: [
      ['<a>', 'a signature, a log or a bundle, whose signature is applied'],
      ['<b>', 'another, whose failure it is applied to'],
    ],
    flags: [MAX_INPUT],
    examples: ['faultcase compare golden_signature.json error.log'],
    exits: '0 the same bug; 1 another; 2 nothing decided',
    load: () => import('./compare.ts'),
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
    flags: [
      ['--guards', 'run every known cheat against the verifier, and print the score'],
      runner('auto; for --guards'),
      OFFLINE,
    ],
    examples: ['faultcase doctor', 'faultcase doctor --guards --runner sandbox'],
    exits: '0 docker or the sandbox works, or every guard holds; 1 a guard does not hold; 2 no runner works',
    load: () => import('./doctor.ts'),
  },
];
