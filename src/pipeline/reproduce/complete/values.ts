import type { Code, Value } from '../../../ecosystem/calling.ts';
import { sampleFor, wordsOf } from '../../../ecosystem/outline/samples.ts';
import type { Usage, Use } from '../../../ecosystem/outline/usage.ts';
import { STAND_IN } from '../../../ecosystem/program.ts';

export const ORIGIN = 'https://api.faultcase.example';
const EFFECT =
  /^(save|store|insert|upsert|update|create|add|put|write|send|publish|emit|notify|delete|remove|process|handle|record)\b/;
const LOGGING = /^(log|info|warn(ing)?|error|debug|trace|exception|critical|fatal|verbose)$/;

/** Settings that any client may need, by the patterns of their names. */
export const SETTINGS: [pattern: string, value: string][] = [
  ['^(base_?ur[li]|base_?path|api_?(url|base)|(account_?|server_?)?url|endpoint(_?url)?|host|node|server)$', ORIGIN],
  ['^(account_?)?sid$', `AC${'0'.repeat(32)}`],
  [
    '^(\\w*(api|access|account|secret|private|public|auth)_?)?key$|^(\\w*(access|auth|api|bot|bearer)_?)?token$|^auth$|^(\\w*(client|channel|api|signing|app)_?)?secret$|^password$',
    STAND_IN,
  ],
  ['^(client_?id|app(lication)?_?id|user_?name|account_?name)$', 'sample-id'],
  ['^region(_?name)?$', 'us-east-1'],
];

const TYPES: [type: RegExp, use: Use][] = [
  [/\[\]$|^(Array|list|List|Sequence|Iterable)\b/, 'list'],
  [/^(Optional\[)?(string|str)\b/, 'text'],
  [/^(Optional\[)?(number|int|float)\b/, 'number'],
  [/^(Optional\[)?bool/, 'boolean'],
  [/^(\{|Record|object|dict|Dict|Mapping)/, 'object'],
];

/** By the last words of a name. */
const BY_NAME: [words: RegExp, value: Value][] = [
  [/(^| )messages$/, { kind: 'data', json: [{ role: 'user', content: 'sample-content' }] }],
  [
    /(^| )(options|opts|config|settings|params|kwargs|context|ctx|headers|metadata|filters?)$/,
    { kind: 'data', json: {} },
  ],
  [/(^| )(payload|data|body|json|record|document)$/, { kind: 'data', json: { 'sample-key': 'sample-value' } }],
  [/(^| )(buffer|bytes|blob|buf)$/, { kind: 'bytes' }],
  [/(^| )(stream|file|file ?obj|fp)$/, { kind: 'stream' }],
  [/(^| )(base|root|api|server) ur[li]$|(^| )(endpoint|host)$/, { kind: 'data', json: ORIGIN }],
  [/(^| )(ur[li]|link|href)$/, { kind: 'data', json: `${ORIGIN}/resource` }],
  [/(^| )lua( script)?$/, { kind: 'data', json: "return redis.call('incr', 'sample-key')" }],
  [/(^| )logger$/, { kind: 'logger' }],
  [/^path$/, { kind: 'data', json: '/resource' }],
  [/(^| )timeout( ms)?$/, { kind: 'data', json: 5000 }],
  [/(^| )(retries|attempts)$/, { kind: 'data', json: 3 }],
];

/** What is known of the value that a name stands for. */
export interface Wanted {
  /** As the code reaches it, such as `self.client`. */
  key: string;
  name: string;
  usage: Usage;
  /** As the code declares it. */
  type?: string;
}

/** The members and results under a value that need values of their own. */
export function partsOf({ key, name, usage }: Wanted): Wanted[] {
  if (usage.call)
    return [{ key: `${key}()`, name: name.replace(/^(get|create|make|load|build)_?(?=\w)/, ''), usage: usage.call }];
  const read = [...usage.members].filter(([, member]) => !member.isAssigned || isOnlyCounted(member));
  return read.map(([member, inner]) => ({ key: `${key}.${member}`, name: member, usage: inner }));
}

export function isLogger({ name, usage }: Wanted): boolean {
  const members = [...usage.members];
  return (
    members.length > 0 &&
    (/log/i.test(name) || members.length > 1) &&
    members.every(([member, { call }]) => call && LOGGING.test(member))
  );
}

/** A value with all that the code uses of it. `exports` are those that the packages supply, by key. */
export function valueFor(wanted: Wanted, exports: Map<string, Code>): Value {
  const { key, name, usage } = wanted;
  const found = exports.get(key);
  if (found) return { kind: 'code', ...found };
  if (isLogger(wanted)) return { kind: 'logger' };
  if (usage.isClass || (usage.call && /(Error|Exception)$/.test(name))) return { kind: 'class' };
  if (usage.isDecorator || usage.call?.isDecorator) return { kind: 'decorator' };
  if (usage.call && /^(sleep|delay|wait)$/.test(name)) return { kind: 'sleep' };
  const parts = partsOf(wanted);
  // Its call is all that shows of that work, so a fix that drops the call, or passes it something else, must show too.
  const says =
    EFFECT.test(wordsOf(name)) || /^(on \w.*|callback|cb)$/.test(wordsOf(name))
      ? `called ${key.replace(/^\S* /, '')}`
      : undefined;
  if (usage.call?.isByKey) return { kind: 'lookup', table: valueFor(parts[0] as Wanted, exports) };
  if (usage.call)
    return {
      kind: 'function',
      result: valueFor(parts[0] as Wanted, exports),
      isAsync: usage.call.isAwaited === true,
      says,
    };
  if (usage.members.size > 0)
    return {
      kind: 'object',
      members: parts.map((part) => [part.name, valueFor(part, exports)]),
      isMapping: usage.isMapping === true || usage.isByKey === true,
    };
  if (usage.item && usage.type !== 'text')
    return {
      kind: 'list',
      item: valueFor({ key: `${key}[]`, name: name.replace(/s$/, ''), usage: usage.item }, exports),
    };
  return plainValue(wanted);
}

function isOnlyCounted({ type, members, call }: Usage): boolean {
  return type === 'number' && members.size === 0 && !call;
}

function plainValue({ name, usage, type = '' }: Wanted): Value {
  if (/^['"]/.test(type)) return { kind: 'data', json: /[^'"]+/.exec(type)?.[0] };
  if (/^(bytes|Buffer|Uint8Array)$/.test(type)) return { kind: 'bytes' };
  const use = TYPES.find(([pattern]) => pattern.test(type))?.[1] ?? usage.type;
  const names = [name, usage.passedAs ?? ''];
  const setting = SETTINGS.slice(1).find(([pattern]) => names.some((each) => new RegExp(pattern, 'i').test(each)))?.[1];
  if (setting && (use ?? 'text') === 'text')
    return { kind: 'data', json: /^key$/i.test(name) ? 'sample-key' : setting };
  const usual = names.map((each) => BY_NAME.find(([pattern]) => pattern.test(wordsOf(each)))?.[1]).find(Boolean);
  const isText = usual?.kind === 'data' && typeof usual.json === 'string';
  if (usual && (use !== 'text' || isText) && use !== 'json') return usual;
  // An id has a digit, so that a route takes any other in its place.
  if (/(^| )id$/.test(wordsOf(name)) && use !== 'number') return { kind: 'data', json: `${sampleFor(name, 'text')}-1` };
  const isPlural = /[^su]s$/.test(wordsOf(usage.passedAs ?? name)) && typeof sampleFor(name, undefined) === 'string';
  return { kind: 'data', json: sampleFor(name, use ?? (isPlural ? 'list' : undefined)) };
}
