import { type AnyNode, parse } from 'acorn';
import type { Scenario } from '../../bundle/scenario.ts';
import { explainScenario, formatLiteral } from '../scenario-text.ts';

const HARNESS = './harness/scenario.mjs';
export const SYNTAX = {
  key: (key: string) => (/^[A-Za-z_]\w*$/.test(key) && key !== '__proto__' ? key : JSON.stringify(key)),
  indent: '  ',
  truth: 'true',
  falsity: 'false',
  nothing: 'null',
};

export function renderTest(scenario: Scenario): string {
  const fields = explainScenario(scenario).flatMap(({ key, comment, value }) => [
    ...(comment ? [`  // ${comment}`] : []),
    `  ${key}: ${formatLiteral(value, SYNTAX, 1)},`,
  ]);
  return [
    '// Exits 1 while the bug is there, and 0 once it is fixed. fixture.json scripts the server.',
    `import { scenario } from '${HARNESS}';`,
    '',
    'await scenario({',
    ...fields,
    '  // To say what must be true yourself, add a check that throws or returns false:',
    "  // check: ({ stdout, requests, files }) => stdout.includes('done'),",
    '});',
    '',
  ].join('\n');
}

export function isDeclarative(test: string): boolean {
  try {
    const [load, statement, ...rest] = parse(test, { ecmaVersion: 'latest', sourceType: 'module' }).body;
    if (load?.type !== 'ImportDeclaration' || load.source.value !== HARNESS || rest.length > 0) return false;
    if (statement?.type !== 'ExpressionStatement' || statement.expression.type !== 'AwaitExpression') return false;
    const call = statement.expression.argument;
    if (call.type !== 'CallExpression' || call.callee.type !== 'Identifier' || call.callee.name !== 'scenario')
      return false;
    return call.arguments.every(isData);
  } catch {
    return false;
  }
}

function isData(node: AnyNode | null): boolean {
  if (node?.type === 'ArrayExpression') return node.elements.every(isData);
  if (node?.type === 'UnaryExpression') return node.operator === '-' && node.argument.type === 'Literal';
  if (node?.type !== 'ObjectExpression') return node?.type === 'Literal';
  return node.properties.every((property) => {
    if (property.type !== 'Property' || property.computed) return false;
    const key =
      property.key.type === 'Identifier' ? property.key.name : String((property.key as { value?: unknown }).value);
    // Either could bring in code from outside app/.
    if (key === 'entry')
      return property.value.type === 'Literal' && /^app\/(?!.*\.\.)/.test(String(property.value.value));
    return key !== 'NODE_OPTIONS' && isData(property.value);
  });
}
