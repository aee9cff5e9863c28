import { enclosing, type Grammar, isAt, type Node } from './grammar.ts';

const NAMES = ['identifier', 'shorthand_property_identifier', 'shorthand_property_identifier_pattern', 'this'];

/** Which definition each use of a name means. A function is the smallest scope. */
export class Scopes {
  /** The uses of each name that nothing defines. `this` counts as `self`. */
  readonly free = new Map<string, Node[]>();
  /** The names that the top level defines. */
  readonly outermost: string[];
  #grammar: Grammar;
  #root: Node;
  #uses = new Map<string, Node[]>();

  constructor(grammar: Grammar, root: Node) {
    this.#grammar = grammar;
    this.#root = root;
    const names = root.descendantsOfType(NAMES).filter((node) => !isAt(node, grammar.labels));
    const defining = new Set(names.filter((node) => this.#defines(node)));
    const classes = root.descendantsOfType('type_identifier').filter((node) => isAt(node, grammar.bindings));
    for (const node of [...defining, ...classes]) this.#uses.set(`${this.#scopeOf(node).id} ${node.text}`, []);
    this.outermost = [...this.#uses.keys()].flatMap((key) =>
      key.startsWith(`${root.id} `) ? key.split(' ').slice(1) : [],
    );
    // What is left of a dotted name is the module in an import.
    for (const node of names.filter((each) => !defining.has(each) && each.parent?.type !== 'dotted_name')) {
      const name = node.type === 'this' ? 'self' : node.text;
      const defined = node.type === 'this' ? undefined : this.#lookUp(node);
      if (defined) defined.push(node);
      else if (!grammar.builtIns.has(node.text)) this.free.set(name, [...(this.free.get(name) ?? []), node]);
    }
  }

  /** The uses of the variable that this name defines. */
  usesOf(name: Node): Node[] {
    // An assignment may be all that defines it.
    const undeclared = this.free.get(name.text)?.filter(({ id }) => id !== name.id);
    return this.#uses.get(`${this.#scopeOf(name).id} ${name.text}`) ?? undeclared ?? [];
  }

  #defines(node: Node): boolean {
    const { bindings, patterns } = this.#grammar;
    if (isAt(node, bindings)) return true;
    const { parent } = node;
    if (!parent || !Object.hasOwn(patterns, parent.type)) return false;
    const others = patterns[parent.type]?.split(' ') ?? [];
    const places = others.map((name) => `${parent.type}.${name}`);
    return !isAt(node, places) && this.#defines(parent);
  }

  #scopeOf(definition: Node): Node {
    const { functions } = this.#grammar;
    const isOwnName = isAt(definition, [
      'function_declaration.name',
      'generator_function_declaration.name',
      'function_definition.name',
    ]);
    const scope = enclosing(isOwnName ? (definition.parent as Node) : definition, functions);
    const isGlobal = scope
      ?.descendantsOfType('global_statement')
      .some(({ namedChildren }) => namedChildren.some(({ text }) => text === definition.text));
    return scope && !isGlobal ? scope : this.#root;
  }

  #lookUp(use: Node): Node[] | undefined {
    for (
      let scope = enclosing(use, this.#grammar.functions);
      scope;
      scope = enclosing(scope, this.#grammar.functions)
    ) {
      const uses = this.#uses.get(`${scope.id} ${use.text}`);
      if (uses) return uses;
    }
    return this.#uses.get(`${this.#root.id} ${use.text}`);
  }
}
