import type { AnyNode, Function as FunctionNode, MethodDefinition } from 'acorn';
import { escapeRegex } from '../../core/text.ts';
import type { Program } from '../authoring.ts';
import type { Callable, Parameter } from '../calling.ts';
import { parseProgram } from './program.ts';

export function callables(text: string, program: Program): Callable[] {
  const { root, code } = parseProgram(text, program.extension);
  const slice = ({ start, end }: AnyNode): string => code.slice(start, end);
  const found: Callable[] = [];
  const exported = new Map<string, string>();

  const parametersOf = ({ params }: FunctionNode): Parameter[] =>
    params.flatMap((param) => {
      if (param.type === 'RestElement') return [];
      const name = slice(param.type === 'AssignmentPattern' ? param.left : param).trim();
      // Types are gone from the tree, so they are looked up in the text.
      const [, optional, type] =
        new RegExp(String.raw`[(,]\s*${escapeRegex(name)}(\?)?\s*:\s*(\{[^{}]*\}|[\w.<>[\]'"| ]+)`).exec(text) ?? [];
      return { name, type: type?.trim(), isOptional: param.type === 'AssignmentPattern' || optional !== undefined };
    });
  const define = (name: string, node: AnyNode | null | undefined, exportedAs?: string): void => {
    if (!node) return;
    const own = ('id' in node && node.id?.type === 'Identifier' && name === '' && node.id.name) || name;
    if (/Function/.test(node.type)) {
      found.push({
        name: own || 'default',
        exportedAs,
        parameters: parametersOf(node as FunctionNode),
        text: slice(node),
      });
    } else if (node.type === 'ClassDeclaration' || node.type === 'ClassExpression') {
      const methods = node.body.body.filter(
        (each): each is MethodDefinition => each.type === 'MethodDefinition' && !each.static,
      );
      const maker = methods.find(({ kind }) => kind === 'constructor');
      const owner = { name: own, parameters: maker ? parametersOf(maker.value) : [] };
      for (const { key, value, kind } of methods)
        if (kind === 'method' && key.type === 'Identifier')
          found.push({ name: key.name, owner, exportedAs, parameters: parametersOf(value), text: slice(value) });
    } else if (exportedAs !== undefined && node.type === 'Identifier') exported.set(node.name, exportedAs);
    else if (exportedAs === '' && node.type === 'ObjectExpression') {
      for (const each of node.properties)
        if (each.type === 'Property' && each.key.type === 'Identifier')
          define(each.key.name, each.value, each.key.name);
    }
  };
  const declare = (node: AnyNode, isExported: boolean): void => {
    const pairs =
      node.type === 'VariableDeclaration'
        ? node.declarations.map(({ id, init }) => [id, init] as const)
        : 'id' in node
          ? [[node.id, node] as const]
          : [];
    for (const [id, value] of pairs)
      if (id?.type === 'Identifier') define(id.name, value, isExported ? id.name : undefined);
  };

  for (const node of root.body) {
    if (node.type === 'ExportDefaultDeclaration') define('', node.declaration, 'default');
    else if (node.type === 'ExportNamedDeclaration') {
      if (node.declaration) declare(node.declaration, true);
      for (const { local, exported: as } of node.specifiers) define('', local, slice(as));
    } else if (node.type === 'ExpressionStatement' && node.expression.type === 'AssignmentExpression') {
      const target = /^(?:module\.exports|exports)(?:\.([\w$]+))?$/.exec(slice(node.expression.left));
      if (target) define(target[1] ?? '', node.expression.right, target[1] ?? '');
    } else declare(node, false);
  }
  return found.map((each) => ({ ...each, exportedAs: each.exportedAs ?? exported.get(each.owner?.name ?? each.name) }));
}
