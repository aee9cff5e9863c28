import { enclosing, field, type Grammar, type Node } from './grammar.ts';
import type { Scopes } from './scopes.ts';
import { emptyUsage, type Usage, type UsageReader } from './usage.ts';

/** A function or method that a file defines outside any other. */
export interface Callable {
  name: string;
  /** How the file's own top level refers to it, or to its class. */
  reference: string;
  /** Of a method that came with its class. */
  className?: string;
  isStatic: boolean;
  /** It takes `self` or uses `this`. */
  hasSelf: boolean;
  /** The file calls it or hands it to something. */
  isUsed: boolean;
  /** The name by which other files get it. Empty where it is all that a CommonJS file exports. */
  exportedAs?: string;
  parameters: Parameter[];
}

export interface Parameter {
  name: string;
  type?: string;
  isOptional: boolean;
  byKeyword: boolean;
  usage: Usage;
}

const SELF = /^(self|cls|this)$/;
const EXPORTS = /^(?:module\.exports|exports)(?:\.([\w$]+))?$/;

export function callablesIn(root: Node, grammar: Grammar, scopes: Scopes, reader: UsageReader): Callable[] {
  const outermost = root.descendantsOfType(grammar.functions).filter((node) => !enclosing(node, grammar.functions));
  const members = root
    .descendantsOfType(['property_identifier', 'identifier'])
    .filter(({ parent }) => /^(member_expression|attribute)$/.test(parent?.type ?? ''));
  return outermost.flatMap((node) => {
    const place = placeOf(node, grammar);
    if (!place) return [];
    const { nameNode, className, ...named } = place;
    const all = parametersOf(node, reader);
    const uses = nameNode && !className ? scopes.usesOf(nameNode) : [];
    const exported = uses.map(exportOf).find((name) => name !== undefined);
    const isMemberUsed = members.some(({ text, parent }) => text === named.name && !EXPORTS.test(parent?.text ?? ''));
    const hasSelf = SELF.test(all[0]?.name ?? '') || node.descendantsOfType('this').length > 0;
    return {
      exportedAs: exported,
      ...named,
      className,
      isStatic: /^static\b/.test(node.text) || /^@(static|class)method/.test(node.parent?.text ?? ''),
      hasSelf,
      isUsed: uses.some((use) => exportOf(use) === undefined) || (hasSelf && isMemberUsed),
      parameters: all.filter(({ name }, at) => at > 0 || !SELF.test(name)),
    };
  });
}

type Place = Pick<Callable, 'name' | 'reference' | 'className' | 'exportedAs'> & { nameNode?: Node };

function placeOf(node: Node, grammar: Grammar): Place | undefined {
  const parent = node.parent as Node;
  const own = field(node, 'name');
  const nameNode =
    field(parent.type === 'export_statement' ? undefined : parent, 'name') ?? field(parent, 'key') ?? own;
  const name = nameNode?.text ?? 'default';
  const className = field(enclosing(node, grammar.classes), 'name')?.text;
  if (className) return { name, reference: className, className };
  const holder = enclosing(node, ['object']);
  const target = field((holder ?? node).parent, 'left') ?? (holder && field(holder.parent, 'name'));
  if (target) {
    const reference = holder ? `${target.text}.${name}` : target.text;
    const exported = EXPORTS.exec(reference);
    const last = reference === 'module.exports' ? name : (reference.split('.').at(-1) as string);
    return { name: last, reference, ...(exported && { exportedAs: exported[1] ?? '' }) };
  }
  const statement = enclosing(node, ['export_statement']);
  const isDefault = /^export\s+default\b/.test(statement?.text ?? '');
  if (holder || /^argument/.test(parent.type) || (!nameNode && !isDefault)) return undefined;
  const reference = nameNode ? name : 'module.exports.default';
  return { name, nameNode, reference, ...(statement && { exportedAs: isDefault ? 'default' : name }) };
}

/** The name under which this use exports a function, if that is what it does. */
function exportOf(use: Node): string | undefined {
  const parent = use.parent as Node;
  if (parent.type === 'export_specifier') return (field(parent, 'alias') ?? use).text;
  if (parent.type === 'export_statement') return 'default';
  const object = [parent, parent.parent].find((node) => node?.type === 'object');
  const exported = EXPORTS.exec(field((object ?? use).parent, 'left')?.text ?? '');
  if (!exported) return undefined;
  return object ? (field(parent, 'key') ?? use).text : (exported[1] ?? '');
}

function parametersOf(node: Node, reader: UsageReader): Parameter[] {
  const lone = field(node, 'parameter');
  const all = (lone ? [lone] : (field(node, 'parameters')?.namedChildren ?? [])).filter(
    ({ type }) => type !== 'comment',
  );
  const star = all.findIndex(({ text }) => /^\*(?!\*)/.test(text));
  return all.flatMap((parameter, at) => {
    if (/^(\*|\/|\.\.\.)/.test(parameter.text)) return [];
    const pattern = field(parameter, 'pattern') ?? field(parameter, 'name') ?? parameter.namedChildren[0] ?? parameter;
    const isPlain = parameter.type === 'identifier';
    return {
      name: /^[\w$]+$/.test(pattern.text) ? pattern.text : 'options',
      type: field(parameter, 'type')?.text.replace(/^:\s*/, ''),
      isOptional: parameter.type === 'optional_parameter' || field(parameter, 'value') !== undefined,
      byKeyword: star >= 0 && at > star,
      usage: reader.ofPattern(isPlain ? parameter : pattern, emptyUsage()),
    };
  });
}
