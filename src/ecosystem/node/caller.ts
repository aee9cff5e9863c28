import { posix } from 'node:path';
import { stem } from '../../core/text.ts';
import type { Trace } from '../../signature/trace.ts';
import type { Calling, SentFile, Start, Written } from '../calling.ts';
import { readOutline } from '../outline/outline.ts';
import { grammar } from './grammar.ts';
import { isScript, needsCompiler } from './program.ts';

export async function caller(file: SentFile, { setup = '', call, module, failure }: Start): Promise<Written> {
  const { defined, calls } = await readOutline(grammar, setup);
  // The `require` that a compiled script is given cannot load packages whose files require one another.
  const isModule = !isScript(setup) || needsCompiler(file.program.extension);
  const lacksRequire = isModule && !defined.has('require') && calls.some(({ callee }) => callee === 'require');
  const names = [...defined.keys()].filter((name) => name !== 'require');
  const fragment = loaderFor(file, { call, module });
  const settings = [
    ...(names.length > 0 ? [`names: { ${names.join(', ')} }`] : []),
    ...(call ? [`call: ${JSON.stringify(call)}`] : []),
    ...(fragment ? [`fragment: '${fragment}'`] : []),
  ];
  const lines = [
    '// Written by faultcase from case.yaml: what the ticket left out. No patch may change it.',
    ...(lacksRequire ? ["const require = (await import('node:module')).createRequire(import.meta.url);"] : []),
    ...(setup ? [setup.trimEnd(), ';'] : []),
    `faultcase.run(${JSON.stringify(file.path)}, {${settings.map((line) => `\n  ${line},`).join('')}\n})${reporting(failure)};`,
  ];
  const extension = `.${isModule ? 'm' : 'c'}${needsCompiler(file.program.extension) ? 'ts' : 'js'}`;
  return { path: `faultcase-caller${extension}`, text: `${lines.join('\n').replace(/;\n;\n/, ';\n\n')}\n` };
}

/** How the file's imports load once it is the body of a function. Undefined where it runs as the file that it is. */
function loaderFor(
  { program, outline }: SentFile,
  { call, module }: Pick<Start, 'call' | 'module'>,
): string | undefined {
  if (module) return module === 'esm' ? 'import' : 'require';
  const mixes =
    program.isModule && outline.calls.some(({ callee }) => callee === 'require') && !outline.defined.has('require');
  // Only its top-level await makes it a module, so a fix may well use require.
  const isEither = program.isModule && !/^\s*(import|export)\b/m.test(outline.code) && !/^\.m/.test(program.extension);
  const needsBody = program.isFragment || isEither || outline.isBody || mixes || /\brequire\.main\b/.test(outline.code);
  return needsBody || call?.includes('module.exports.default') ? 'import' : undefined;
}

/** An error's bare stack calls most classes `Error`, so ours must be printed as the customer's was. */
export function reporting({ crashed, type, code, status, causes }: Trace): string {
  const isBare = !crashed && type === 'Error' && code === undefined && status === undefined && causes.length === 0;
  return isBare ? '.catch((error) => {\n  console.error(error.stack);\n  process.exitCode = 1;\n})' : '';
}

export const standIn: Calling['standIn'] = ({ path, program, outline }, specifier) => {
  const taken = outline.imports.filter((each) => each.specifier === specifier);
  const isAlias = !specifier.startsWith('.');
  const target = posix.join(posix.dirname(path), isAlias ? `node_modules/${specifier}` : specifier);
  const isNamed = /\.([cm]?js|json)$/.test(target) && !needsCompiler(program.extension);
  const file = isNamed || target.endsWith('.json') ? target : target.replace(/\.[cm]?[jt]s$/, '') + posix.extname(path);
  const isModule = /\.m[jt]s$/.test(file) || (program.isModule && !/\.c[jt]s$/.test(file));
  const exporting = ({ name, local }: (typeof taken)[0]): string => {
    const value = `globalThis.${local}`;
    if (!isModule)
      return name === '' || name === 'default' ? `module.exports = ${value};` : `exports.${name} = ${value};`;
    if (name !== '') return name === 'default' ? `export default ${value};` : `export const ${name} = ${value};`;
    return `export const { ${[...(outline.defined.get(local)?.members.keys() ?? [])].join(', ')} } = ${value};`;
  };
  const lines = [
    `// In place of ${stem(posix.basename(file))}, which was not sent. The caller defines these.`,
    ...taken.map(exporting),
  ];
  return { path: file, text: `${lines.join('\n')}\n`, names: taken.map(({ local }) => local) };
};
