import { posix } from 'node:path';
import { stem } from '../../core/text.ts';
import type { Trace } from '../../signature/trace.ts';
import { CALLBACK, type Call, type Callable, type Calling, type SentFile, type Written } from '../calling.ts';
import { callables } from './callables.ts';
import { needsCompiler } from './program.ts';

const LISTENS = /\.listen\(/;
const HANDLER = /^_?(req|request)$/;

export function caller({ file, callable, args, ownerArgs, failure }: Call): Written {
  const { name, owner, exportedAs } = callable;
  const list = (values: unknown[]): string =>
    values.map((value) => (value === CALLBACK ? '() => {}' : JSON.stringify(value))).join(', ');
  const local = localName(callable);
  const call = owner ? `new ${local}(${list(ownerArgs)}).${name}(${list(args)})` : `${local}(${list(args)})`;
  const lines = [
    `// Written by faultcase: the customer sent ${name}, and not the code that calls it.`,
    ...(exportedAs === undefined ? unexported(file, local) : [importOf(file, local, exportedAs)]),
    '',
    'async function run() {',
    `  const result = await ${call};`,
    '  if (result?.[Symbol.asyncIterator]) for await (const item of result) show(item);',
    '  else show(result);',
    '}',
    '',
    'function show(value) {',
    '  try {',
    "    console.log('result:', JSON.stringify(value));",
    '  } catch {',
    "    console.log('result:', typeof value);",
    '  }',
    '}',
    '',
    `run()${reporting(failure)};`,
  ];
  return { path: `faultcase-caller${extensionFor(file)}`, text: `${lines.join('\n')}\n` };
}

/** An error's bare stack calls most classes `Error`, so ours must be printed as the customer's was. */
export function reporting({ crashed, type, code, status, causes }: Trace): string {
  const isBare = !crashed && type === 'Error' && code === undefined && status === undefined && causes.length === 0;
  return isBare ? '.catch((error) => {\n  console.error(error.stack);\n  process.exitCode = 1;\n})' : '';
}

export const server: Calling['server'] = (file, { handler: wanted, route, prose }) => {
  if (LISTENS.test(file.text)) return undefined;
  const handlers = callables(file.text, file.program).filter(
    ({ owner, exportedAs, parameters }) =>
      !owner && exportedAs !== undefined && parameters.length > 1 && HANDLER.test(parameters[0]?.name ?? ''),
  );
  const handler = handlers.find(({ name }) => name === wanted) ?? handlers[0];
  const [, mounted, isDefault] =
    /module\.exports = (app|router)\b|export (default) (?:app|router)\b/.exec(file.text) ?? [];
  const isMounted = mounted !== undefined || isDefault !== undefined;
  if (!isMounted && !handler) return undefined;
  const local = isMounted ? 'routes' : localName(handler as Callable);
  const method = /\breq(uest)?\.(body|rawBody|on\()/.test(file.text) ? 'post' : 'get';
  const params = [...new Set(file.text.match(/(?<=\.params\.)\w+/g))].map((name) => `/:${name}`).join('');
  const lines = [
    '// Written by faultcase: the customer sent a handler, and not the server around it. A fix may change this file.',
    file.program.isModule ? "import express from 'express';" : "const express = require('express');",
    importOf(file, local, isMounted ? (isDefault ?? '') : (handler?.exportedAs as string)),
    '',
    'const app = express();',
    // An app brings its own parsers.
    ...(isMounted && /\bexpress\(\)/.test(file.text) ? [] : [`app.use(${parserFor(`${file.text}\n${prose}`)});`]),
    isMounted ? 'app.use(routes);' : `app.${method}(${JSON.stringify(route + params).replaceAll('"', "'")}, ${local});`,
    'app.listen(3000);',
  ];
  const name = stem(file.path) === 'server' ? 'main' : 'server';
  const extension = /^\.[jt]s$/.test(posix.extname(file.path)) ? posix.extname(file.path) : extensionFor(file);
  return { path: name + extension, text: `${lines.join('\n')}\n` };
};

function parserFor(text: string): string {
  if (/\.rawBody\b/.test(text))
    return 'express.json({ verify: (req, res, bytes) => Object.assign(req, { rawBody: bytes }) })';
  return /(express|bodyParser)\.raw\b|\.body\.toString\(/.test(text)
    ? "express.raw({ type: '*/*' })"
    : 'express.json()';
}

function localName({ name, owner }: Callable): string {
  const local = owner?.name ?? name;
  return /^(|default|run|show|app|express|delete|result)$/.test(local) ? 'target' : local;
}

function importOf({ path, program }: SentFile, local: string, exportedAs: string): string {
  const specifier = JSON.stringify(`./${path}`).replace(/^"([^'\\]*)"$/, "'$1'");
  const renamed = (word: string): string => `{ ${exportedAs}${exportedAs === local ? '' : `${word} ${local}`} }`;
  if (program.isModule) return `import ${exportedAs === 'default' ? local : renamed(' as')} from ${specifier};`;
  return `const ${exportedAs === '' ? local : renamed(':')} = require(${specifier});`;
}

/** A function that is not exported can be reached only from inside its file. The run has a copy of its own. */
function unexported({ path, program, text }: SentFile, local: string): string[] {
  const file = JSON.stringify(`./${path}`);
  const own = local === 'target' ? (/\b(run|show|app|result)\b/.exec(text)?.[0] ?? local) : local;
  return [
    program.isModule ? "import fs from 'node:fs';" : "const fs = require('node:fs');",
    '',
    '// It is not exported, so a line is added to its file for as long as that takes to load.',
    `const source = fs.readFileSync(${file}, 'utf8');`,
    `fs.writeFileSync(${file}, \`\${source}\\n;globalThis.faultcaseTarget = ${own};\\n\`);`,
    program.isModule ? `await import(${file});` : `require(${file});`,
    `fs.writeFileSync(${file}, source);`,
    `const ${local} = globalThis.faultcaseTarget;`,
  ];
}

function extensionFor({ program }: SentFile): string {
  return `.${program.isModule ? 'm' : 'c'}${needsCompiler(program.extension) ? 'ts' : 'js'}`;
}
