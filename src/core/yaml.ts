import { getHeapStatistics } from 'node:v8';
import {
  Composer,
  type CST,
  type Document,
  type DocumentOptions,
  Lexer,
  LineCounter,
  type ParseOptions,
  Parser,
  type SchemaOptions,
} from 'yaml';
import { ContentError, messageOf } from './errors.ts';
import { tooDeep } from './json.ts';
import { LIMITS } from './limits.ts';
import { excerpt, toLf } from './text.ts';

/** What the library needs, with a margin. A file of short lines takes a hundred times its size. */
const HEAP_BYTES_A_TOKEN = 500;

type Options = ParseOptions & DocumentOptions & SchemaOptions;

/** Throws `ContentError` for a text that is not one valid document, or is past a limit. */
export function parseYaml(file: string, text: string, options: Options = {}): unknown {
  return dataOf(file, parseYamlDocument(file, toLf(text), options));
}

export function dataOf(file: string, document: Document): unknown {
  try {
    return document.toJS({ maxAliasCount: 10_000 });
  } catch (error) {
    throw new ContentError(`${file}: not valid YAML (${excerpt(messageOf(error))})`);
  }
}

/** The same, with each node's place in the text. */
export function parseYamlDocument(file: string, text: string, options: Options = {}): Document.Parsed {
  requireFitsInMemory(file, text);
  const lines = new LineCounter();
  const composer = new Composer({ logLevel: 'error', ...options });
  const [document, another] = composer.compose(tokensOf(file, text, lines), true, text.length);
  const [error] = document?.errors ?? [];
  if (document && !error && !another) return document;
  const why = error
    ? `${excerpt(error.message)} at line ${lines.linePos(error.pos[0]).line}`
    : 'it holds several documents';
  throw new ContentError(`${file}: not valid YAML (${why})`);
}

function* tokensOf(file: string, text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    // The stack also holds the document, and may hold a scalar.
    const isNear = parser.stack.length > LIMITS.nesting;
    if (isNear && parser.stack.filter((token) => 'items' in token).length > LIMITS.nesting) throw tooDeep(file);
  }
  yield* parser.end();
}

/** Running out of heap would end the process with no answer. */
function requireFitsInMemory(file: string, text: string): void {
  let left = getHeapStatistics().heap_size_limit / HEAP_BYTES_A_TOKEN;
  if (text.length < left / 2) return;
  for (const _ of new Lexer().lex(text)) {
    if (--left > 0) continue;
    throw new ContentError(
      `${file}: too much YAML for Node's heap; give it as JSON, or raise --max-old-space-size in NODE_OPTIONS`,
    );
  }
}
