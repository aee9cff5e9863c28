import type { Tool } from './tool.ts';
import { ava } from './tools/ava.ts';
import { biome } from './tools/biome.ts';
import { cargo } from './tools/cargo.ts';
import { eslint } from './tools/eslint.ts';
import { go } from './tools/go.ts';
import { jasmine } from './tools/jasmine.ts';
import { jest } from './tools/jest.ts';
import { jestJson } from './tools/jest-json.ts';
import { junit } from './tools/junit.ts';
import { maven } from './tools/maven.ts';
import { mocha } from './tools/mocha.ts';
import { mochaJson } from './tools/mocha-json.ts';
import { mypy } from './tools/mypy.ts';
import { nodeTest } from './tools/node-test.ts';
import { pytest } from './tools/pytest.ts';
import { ruff } from './tools/ruff.ts';
import { tap } from './tools/tap.ts';
import { tsc } from './tools/tsc.ts';
import { unittest } from './tools/unittest.ts';
import { uvu } from './tools/uvu.ts';
import { vitest } from './tools/vitest.ts';

export const TOOLS: Tool[] = [
  vitest,
  jest,
  jestJson,
  mocha,
  mochaJson,
  nodeTest,
  ava,
  jasmine,
  uvu,
  pytest,
  unittest,
  go,
  cargo,
  maven,
  tap,
  junit,
  tsc,
  mypy,
  eslint,
  biome,
  ruff,
];
