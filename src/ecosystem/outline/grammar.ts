import { readFile } from 'node:fs/promises';
import type { Node, Parser } from 'web-tree-sitter';
import { packagePath } from '../../core/paths.ts';

export type { Node };

/** The node types by which one language's tree is read. */
export interface Grammar {
  name: 'typescript' | 'python';
  /** Names that every program has. */
  builtIns: Set<string>;
  functions: string[];
  classes: string[];
  /** `type.field` of the places at which a name, or a pattern of names, is defined. `*` is any field. */
  bindings: string[];
  /** The same for the places at which a name is neither defined nor used. */
  labels: string[];
  /** Nodes between such a place and a name in its pattern, each with the field that is no part of the pattern. */
  patterns: Record<string, string | undefined>;
  /** The calls with which a program reads what is typed to it. */
  typedInput: RegExp;
}

const parsers = new Map<string, Promise<Parser>>();
let library: Promise<typeof import('web-tree-sitter')> | undefined;

/** Gives `read` the tree, which is freed afterwards. Text that is no program gets a tree too. */
export async function withTree<T>({ name }: Grammar, text: string, read: (root: Node) => T): Promise<T> {
  if (!parsers.has(name)) parsers.set(name, openParser(name));
  const tree = (await parsers.get(name))?.parse(text);
  try {
    return read(tree?.rootNode as Node);
  } finally {
    tree?.delete();
  }
}

async function openParser(name: string): Promise<Parser> {
  library ??= import('web-tree-sitter').then(async (loaded) => {
    await loaded.Parser.init();
    return loaded;
  });
  const { Parser, Language } = await library;
  const grammar = await readFile(packagePath('dist', 'grammars', `tree-sitter-${name}.wasm`));
  return new Parser().setLanguage(await Language.load(grammar));
}

/** Whether the node is at one of these `type.field` places of its parent. */
export function isAt(node: Node, places: string[]): boolean {
  const { parent } = node;
  return places.some((place) => {
    const [type, field = ''] = place.split('.');
    if (!parent || parent.type !== type) return false;
    return field === '*' || parent.childrenForFieldName(field).some(({ id }) => id === node.id);
  });
}

export function enclosing(node: Node, types: string[]): Node | undefined {
  const { parent } = node;
  return !parent || types.includes(parent.type) ? (parent ?? undefined) : enclosing(parent, types);
}

export function field(node: Node | null | undefined, name: string): Node | undefined {
  return node?.childForFieldName(name) ?? undefined;
}

/** The text of a string literal with nothing interpolated. */
export function stringOf(node: Node | undefined): string | undefined {
  if (!node || !['string', 'template_string'].includes(node.type)) return undefined;
  const parts = node.namedChildren.filter(({ type }) => !/^string_(start|end)$/.test(type));
  return parts.some(({ type }) => /interpolation|substitution/.test(type))
    ? undefined
    : parts.map(({ text }) => text).join('');
}

export function argumentsOf(call: Node | null | undefined): Node[] {
  return field(call, 'arguments')?.namedChildren.filter(({ type }) => type !== 'comment') ?? [];
}

export const CALLS = ['call_expression', 'call', 'new_expression'];

/** What a call calls, without the white space of its layout. */
export function calleeOf(call: Node): string {
  return (field(call, 'function') ?? field(call, 'constructor'))?.text.replace(/\s+|[?!](?=\.)/g, '') ?? '';
}
