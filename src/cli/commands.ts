import type { CommandGroup, CommandSpec } from './command.ts';
import { bisect } from './specs/bisect.ts';
import { capture } from './specs/capture.ts';
import { clean } from './specs/clean.ts';
import { compare } from './specs/compare.ts';
import { completion } from './specs/completion.ts';
import { demo } from './specs/demo.ts';
import { doctor } from './specs/doctor.ts';
import { init } from './specs/init.ts';
import { mcp } from './specs/mcp.ts';
import { measure } from './specs/measure.ts';
import { minimize } from './specs/minimize.ts';
import { pack, unpack } from './specs/pack.ts';
import { prove } from './specs/prove.ts';
import { recorder } from './specs/recorder.ts';
import { replay } from './specs/replay.ts';
import { report } from './specs/report.ts';
import { run } from './specs/run.ts';
import { signature } from './specs/signature.ts';
import { suite } from './specs/suite.ts';
import { verify } from './specs/verify.ts';

/** In the order of `--help`. */
export const COMMANDS: (CommandSpec | CommandGroup)[] = [
  run,
  recorder,
  capture,
  verify,
  replay,
  report,
  signature,
  compare,
  minimize,
  bisect,
  pack,
  unpack,
  suite,
  measure,
  mcp,
  prove,
  demo,
  doctor,
  init,
  clean,
  completion,
];
