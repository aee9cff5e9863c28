import { type AnyNode, parse } from 'acorn';
import { simple } from 'acorn-walk';

/** The tools that a script of Codex's calls, each with as much of its argument as is literal. It is never evaluated. */
export function toolsCalledBy(script: string): [name: string, argument: unknown][] {
  const constants = new Map<string, unknown>();
  const literal = (node: AnyNode | null | undefined): unknown => {
    if (node?.type === 'Literal') return node.value;
    if (node?.type === 'Identifier') return constants.get(node.name);
    if (node?.type === 'TemplateLiteral')
      return node.expressions.length === 0 ? node.quasis[0]?.value.cooked : undefined;
    if (node?.type === 'ArrayExpression') return node.elements.map(literal);
    if (node?.type !== 'ObjectExpression') return undefined;
    return Object.fromEntries(
      node.properties.flatMap((each) =>
        each.type === 'Property'
          ? [[each.key.type === 'Identifier' ? each.key.name : literal(each.key), literal(each.value)]]
          : [],
      ),
    );
  };
  const calls: [string, unknown][] = [];
  try {
    simple(parse(script, { ecmaVersion: 'latest', sourceType: 'module', allowReturnOutsideFunction: true }), {
      VariableDeclarator({ id, init }) {
        if (id.type === 'Identifier') constants.set(id.name, literal(init));
      },
      CallExpression({ callee, arguments: [first] }) {
        if (callee.type !== 'MemberExpression' || callee.property.type !== 'Identifier') return;
        if (callee.object.type === 'Identifier' && callee.object.name === 'tools')
          calls.push([callee.property.name, literal(first)]);
      },
    });
  } catch {
    // Codex could not run it either.
  }
  return calls;
}
