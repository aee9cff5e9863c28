import type { Grammar } from '../outline/grammar.ts';

// Those of a browser are listed too: code that needs one fails in Node for the customer as well.
const GLOBALS = `AbortController AbortSignal AggregateError Array ArrayBuffer Atomics BigInt BigInt64Array BigUint64Array Blob
Boolean BroadcastChannel Buffer CompressionStream CustomEvent DOMException DataView Date DecompressionStream Error EvalError
Event EventTarget File FinalizationRegistry Float32Array Float64Array FormData Function Headers Infinity Int16Array Int32Array
Int8Array Intl JSON Map Math MessageChannel NaN Number Object Promise Proxy RangeError ReadableStream ReferenceError Reflect
RegExp Request Response Set SharedArrayBuffer String Symbol SyntaxError TextDecoder TextDecoderStream TextEncoder
TextEncoderStream TransformStream TypeError URIError URL URLSearchParams Uint16Array Uint32Array Uint8Array Uint8ClampedArray
WeakMap WeakRef WeakSet WebAssembly WritableStream __dirname __filename arguments atob btoa clearImmediate clearInterval
clearTimeout console decodeURI decodeURIComponent encodeURI encodeURIComponent escape eval exports faultcase fetch global
globalThis isFinite isNaN module parseFloat parseInt performance process queueMicrotask require setImmediate setInterval
setTimeout structuredClone undefined unescape document navigator window`;

/** TypeScript's, which reads JavaScript too. */
export const grammar: Grammar = {
  name: 'typescript',
  builtIns: new Set(GLOBALS.split(/\s+/)),
  functions: [
    'function_declaration',
    'function_expression',
    'generator_function',
    'generator_function_declaration',
    'arrow_function',
    'method_definition',
  ],
  classes: ['class_declaration', 'abstract_class_declaration', 'class'],
  bindings: `variable_declarator.name required_parameter.pattern optional_parameter.pattern arrow_function.parameter
    function_declaration.name function_expression.name generator_function.name generator_function_declaration.name
    class_declaration.name abstract_class_declaration.name class.name enum_declaration.name catch_clause.parameter
    for_in_statement.left import_clause.* namespace_import.* import_specifier.* import_require_clause.*`.split(/\s+/),
  labels: ['export_specifier.alias', 'nested_type_identifier.*', 'nested_identifier.*', 'index_signature.name'],
  patterns: {
    object_pattern: undefined,
    array_pattern: undefined,
    rest_pattern: undefined,
    pair_pattern: 'key',
    assignment_pattern: 'right',
    object_assignment_pattern: 'right',
  },
  typedInput: /^process\.stdin$/m,
};
