// Compiles src/ to a fresh dist/, so that a file deleted from the source is never shipped.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const cwd = fileURLToPath(new URL('..', import.meta.url));
rmSync(new URL('../dist', import.meta.url), { recursive: true, force: true });
process.exitCode =
  spawnSync(process.execPath, ['node_modules/typescript/bin/tsc'], { cwd, stdio: 'inherit' }).status ?? 1;

// The commands start from a few large files, which load much faster than the library's many small ones.
const { metafile } = await build({
  absWorkingDir: cwd,
  entryPoints: ['src/cli/main.ts'],
  // As deep as src/core/paths.ts, which finds the package's files from its own place.
  outdir: 'dist/commands',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  external: ['dockerode'],
  banner: {
    js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);",
  },
  metafile: true,
  logLevel: 'warning',
});

// Code that is copied takes its licence along.
const packages = Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
const licences = [...new Set(packages)].sort().flatMap((folder) =>
  readdirSync(join(cwd, folder))
    .filter((name) => /^licen[cs]e/i.test(name))
    .map((name) => `${folder.replace(/.*node_modules\//, '')}\n\n${readFileSync(join(cwd, folder, name), 'utf8')}`),
);
writeFileSync(join(cwd, 'dist/commands/LICENCES.txt'), licences.join('\n\n'));
