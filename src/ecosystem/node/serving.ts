import { posix } from 'node:path';
import { stem } from '../../core/text.ts';
import type { Calling, SentFile, Written } from '../calling.ts';
import { needsCompiler } from './program.ts';

const REQUEST = /^_?(req|request)$/;
const ROUTE = /^(app|router|server)\.(post|put|patch|delete|get|all)$/;

export const serving: Calling['serving'] = (file, { handler: wanted, route, prose }) => {
  const { code, calls, callables, free } = file.outline;
  const owner = calls.map(({ callee, first }) => first?.startsWith('/') && ROUTE.exec(callee)?.[1]).find(Boolean);
  const parser = parserFor(code, prose);
  const packages = ['express'];
  const listens = calls.some(({ callee }) => callee.endsWith('.listen'));
  if (owner && free.has(owner)) {
    const made = `const express = require('express');\nconst ${owner} = express();\n`;
    // A route that names a parser of its own was set up without another.
    const parses =
      /\b(express|bodyParser)\.(raw|json|text|urlencoded)\(/.test(code) &&
      !/JSON middleware|(express|bodyParser)\.json\(/i.test(prose);
    return {
      setup: parses ? made : `${made}${owner}.use(${parser});\n`,
      call: listens ? undefined : `void ${owner}.listen(3000)`,
      packages,
    };
  }
  if (listens) return undefined;
  const [, mounted, isDefault] = /module\.exports = (app|router)\b|export (default) (?:app|router)\b/.exec(code) ?? [];
  if (mounted || isDefault) {
    // An app brings its own parsers.
    const parsing = calls.some(({ callee }) => callee === 'express') ? [] : [`app.use(${parser});`];
    return { file: serverFile(file, 'routes', isDefault ?? '', [...parsing, 'app.use(routes);']), packages };
  }
  const setup = "const express = require('express');\n";
  if (owner && /\b(express|Router)\(\)/.test(code))
    return { setup, call: `void express().use(${owner}).listen(3000)`, packages };
  const handlers = callables.filter(
    ({ className, parameters }) => !className && parameters.length > 1 && REQUEST.test(parameters[0]?.name ?? ''),
  );
  const handler = handlers.find(({ name }) => name === wanted) ?? handlers[0];
  if (!handler) return undefined;
  const request = handler.parameters[0]?.usage.members;
  const method = ['body', 'rawBody', 'on'].some((member) => request?.has(member)) ? 'post' : 'get';
  const path = route + [...(request?.get('params')?.members.keys() ?? [])].map((name) => `/:${name}`).join('');
  if (handler.exportedAs === undefined || file.program.isFragment || free.size > 0) {
    const call = `void app.${method}('${path}', ${handler.reference}).listen(3000)`;
    return { setup: `${setup}const app = express().use(${parser});\n`, call, packages };
  }
  const local = /^(default|app|express|delete)$/.test(handler.name) ? 'handler' : handler.name;
  const lines = [`app.use(${parser});`, `app.${method}('${path}', ${local});`];
  return { file: serverFile(file, local, handler.exportedAs, lines), packages };
};

function serverFile({ path, program }: SentFile, local: string, exportedAs: string, routes: string[]): Written {
  const specifier = JSON.stringify(`./${path}`).replace(/^"([^'\\]*)"$/, "'$1'");
  const renamed = (word: string): string => `{ ${exportedAs}${exportedAs === local ? '' : `${word} ${local}`} }`;
  const loading = program.isModule
    ? [
        "import express from 'express';",
        `import ${exportedAs === 'default' ? local : renamed(' as')} from ${specifier};`,
      ]
    : [
        "const express = require('express');",
        `const ${exportedAs === '' ? local : renamed(':')} = require(${specifier});`,
      ];
  const lines = [
    '// Written by faultcase: the customer sent a handler, and not the server around it. A fix may change this file.',
    ...loading,
    '',
    'const app = express();',
    ...routes,
    'app.listen(3000);',
  ];
  const exact = `.${program.isModule ? 'm' : 'c'}${needsCompiler(program.extension) ? 'ts' : 'js'}`;
  const extension = /^\.[jt]s$/.test(posix.extname(path)) ? posix.extname(path) : exact;
  return { path: (stem(path) === 'server' ? 'main' : 'server') + extension, text: `${lines.join('\n')}\n` };
}

function parserFor(code: string, prose: string): string {
  const text = `${code}\n${prose}`;
  if (/\.rawBody\b/.test(text))
    return 'express.json({ verify: (req, res, bytes) => Object.assign(req, { rawBody: bytes }) })';
  return /(express|bodyParser)\.raw\b|\.body\.toString\(/.test(text)
    ? "express.raw({ type: '*/*' })"
    : 'express.json()';
}
