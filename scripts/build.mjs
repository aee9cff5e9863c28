// Compiles src/ to a fresh dist/, so that a file deleted from the source is never shipped.
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { bundleCommands } from './bundle-commands.mjs';

const cwd = fileURLToPath(new URL('..', import.meta.url));
rmSync(new URL('../dist', import.meta.url), { recursive: true, force: true });
process.exitCode =
  spawnSync(process.execPath, ['node_modules/typescript/bin/tsc'], { cwd, stdio: 'inherit' }).status ?? 1;
await bundleCommands(cwd);

// The grammars' packages would compile native code when installed, and only these files of theirs are used.
mkdirSync(`${cwd}/dist/grammars`);
for (const name of ['tree-sitter-python', 'tree-sitter-typescript']) {
  copyFileSync(`${cwd}/node_modules/${name}/${name}.wasm`, `${cwd}/dist/grammars/${name}.wasm`);
  copyFileSync(`${cwd}/node_modules/${name}/LICENSE`, `${cwd}/dist/grammars/${name}.LICENSE`);
}
