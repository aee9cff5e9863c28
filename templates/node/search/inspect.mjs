// Run while pasted code is being completed, and never part of a bundle. For each name that the code lacks, it finds
// the export, or the client made from one, that has the members which the code uses.
import { readFileSync, writeFileSync } from 'node:fs';
import { builtinModules, createRequire } from 'node:module';

const { report, packages, related, needs, hints, samples, message, hasAddress, isModule } = JSON.parse('SETTINGS');
const require = createRequire(import.meta.url);
const COMMON = ['fs', 'fs/promises', 'path', 'util', 'stream', 'crypto', 'url', 'events', 'timers/promises', 'zlib'];
const CLIENT = /client|api|sdk|http|instance|service|session|request/;
const MOST_MAKERS = 25;
const squeeze = (name) => name.toLowerCase().replace(/[^a-z\d]/g, '');
const resembles = (a, b) => Math.min(a.length, b.length) > 1 && (a.includes(b) || b.includes(a));
const isObject = (value) => Object(value) === value;
const attempt = (action) => {
  try {
    return action();
  } catch {
    return undefined;
  }
};

// What a client starts when it is made is no concern here.
process.on('uncaughtException', () => {}).on('unhandledRejection', () => {});

async function load(name) {
  const required = isModule ? undefined : attempt(() => require(name));
  if (required) return { name, value: required, text: `require('${name}')` };
  const value = await import(name).catch(() => undefined);
  return value ? { name, value, text: `(await import('${name}'))` } : [];
}

function subpathsOf(name) {
  const manifest = attempt(() => JSON.parse(readFileSync(`../node_modules/${name}/package.json`, 'utf8')));
  const paths = Object.keys(Object(manifest?.exports)).filter((path) => /^\.\/[\w/-]+$/.test(path));
  return paths.slice(0, 40).map((path) => name + path.slice(1));
}

/** The module as a whole, and each of its exports. */
function exportsOf({ name, value, text }) {
  const whole = { name: name.split('/').pop(), from: name, isWhole: true };
  const fallback = attempt(() => value.default);
  const inner = isObject(fallback) && text.includes('import(') ? membersOf(fallback, `${text}.default`, name) : [];
  const asDefault = isObject(fallback) ? [{ ...whole, value: fallback, text: `${text}.default` }] : [];
  const wholes = [{ ...whole, value, text }];
  return [
    ...(typeof value === 'function' ? [...wholes, ...asDefault] : [...asDefault, ...wholes]),
    ...membersOf(value, text, name),
    ...inner,
  ];
}

function membersOf(value, text, from) {
  const names = Object.keys(value).filter((name) => /^[A-Za-z$][\w$]*$/.test(name) && name !== 'default');
  return names.map((name) => ({
    name,
    from,
    text: `${text}.${name}`,
    get value() {
      return attempt(() => value[name]);
    },
  }));
}

/** How many of the members along the code's chains the value has. */
function depthOf(value, chains) {
  const along = (owner, [first, ...rest]) =>
    first !== undefined && isObject(owner) && attempt(() => owner[first]) !== undefined
      ? 1 + along(owner[first], rest)
      : 0;
  return chains.reduce((sum, chain) => sum + along(value, chain), 0);
}

const sampleFor = (name) => samples.find(([pattern]) => new RegExp(pattern, 'i').test(name))?.[1];

/** Lists of arguments for a constructor, going by the names in its source. */
function argumentsFor(maker, need) {
  const source = [maker, Object.getPrototypeOf(maker)].map(
    (each) => attempt(() => Function.prototype.toString.call(each)) ?? '',
  );
  const head =
    source.map((text) => /(?:\bconstructor\s*|^[^({]*)\(([^)]*)\)([\s\S]{0,2500})/.exec(text)).find(Boolean) ?? [];
  const positional = /^\s*\{/.test(head[1] ?? '')
    ? []
    : (head[1] ?? '').split(',').map((name) => sampleFor(name.replace(/=.*/s, '').trim()));
  const leading = positional.slice(0, positional.includes(undefined) ? positional.indexOf(undefined) : undefined);
  const words = [...new Set(`${head[1]} ${head[2]}`.match(/(?<![\w$])[a-z]\w*/g))].filter(sampleFor);
  const isAddress = (word) => sampleFor(word).startsWith('https:');
  const credential = words.find((word) => /^(api_?key|(access|auth)?_?token|auth)$/i.test(word)) ?? 'apiKey';
  const options = (keys) => [Object.fromEntries(keys.map((key) => [key, sampleFor(key)]))];
  return [
    ...(need.takesPath ? [options([words.find(isAddress) ?? 'baseURL'])] : []),
    ...(leading.length > 0 ? [leading] : []),
    ...(hasAddress && words.some(isAddress) ? [options([credential, words.find(isAddress)])] : []),
    options([credential]),
    options([credential, ...words.filter((word) => !isAddress(word))]),
    options([credential, ...words, 'url']),
    [sampleFor('token')],
    [],
  ];
}

function instanceOf(exported, need) {
  const { value, text } = exported;
  const isClass = Object.getOwnPropertyNames(Object(value.prototype)).length > 1 || /^class\b/.test(String(value));
  const factory = ['create', 'createClient'].find((name) => typeof value[name] === 'function');
  const ways = [
    ...(factory ? [[value[factory], (args) => value[factory](...args), `${text}.${factory}`]] : []),
    [value, (args) => new value(...args), `new (${text})`],
    ...(isClass ? [] : [[value, (args) => value(...args), text]]),
  ];
  for (const [maker, make, written] of ways) {
    for (const args of argumentsFor(maker, need)) {
      const made = attempt(() => make(args));
      if (!isObject(made) || made instanceof Promise) continue;
      return {
        ...exported,
        isMade: true,
        value: made,
        text: `${written}(${args.map((each) => JSON.stringify(each)).join(', ')})`,
      };
    }
  }
  return undefined;
}

/** What a client hands out under a name like the variable's, as `storage.bucket(name)` does. */
function partsOf(client, name) {
  const namesOf = (owner) =>
    owner ? [...Object.getOwnPropertyNames(owner), ...namesOf(Object.getPrototypeOf(owner))] : [];
  return [...new Set(namesOf(client.value))]
    .filter((member) => resembles(squeeze(member), name))
    .flatMap((member) => {
      const [held, sample] = [attempt(() => client.value[member]), `sample-${name}`];
      const isMethod = typeof held === 'function';
      const value = isMethod ? attempt(() => client.value[member](sample)) : held;
      const text = `${client.text}.${member}${isMethod ? `("${sample}")` : ''}`;
      return isObject(value) && !(value instanceof Promise) ? { ...client, name: member, value, text } : [];
    });
}

function affinityOf({ name, from, value }, need) {
  const [wanted, own] = [
    squeeze(need.name),
    squeeze(typeof value === 'function' && value.name.length > 2 ? value.name : name),
  ];
  const isHinted = hints.some((hint) => squeeze(hint) === own);
  const isMain = resembles(own, squeeze(from)) || CLIENT.test(own);
  return (
    3 * (resembles(wanted, own) || resembles(wanted, squeeze(from))) +
    2 * isHinted +
    isMain -
    packages.indexOf(from) / 10
  );
}

function best(candidates, score) {
  return candidates.map((each) => [score(each), each]).sort((a, b) => b[0] - a[0])[0]?.[1];
}

function byName(need, exports) {
  const wanted = squeeze(need.name);
  const isNamed = ({ name, from, isWhole, value }) =>
    name === need.name ||
    (isWhole &&
      ([name, from, from.replace(/^@|\/.*/g, '')].some(
        (each) => squeeze(each.replace(/^node-|[-.](js|node|sdk|api)$/g, '')) === wanted || squeeze(each) === wanted,
      ) ||
        (need.isCalled && value?.name === need.name)));
  const fits = ({ value }) =>
    need.isCalled ? typeof value === 'function' : need.chains.length === 0 || depthOf(value, need.chains) > 0;
  return best(exports.filter(isNamed).filter(fits), ({ value }) => depthOf(value, need.chains));
}

function asClient(need, exports) {
  const callable = exports.filter(
    ({ name, value }) => typeof value === 'function' && !/Error|Exception|Command/.test(name),
  );
  const hasMember = ({ value }) => need.chains.some(([first]) => first in Object(value.prototype));
  const ranked = callable.map((each) => [
    affinityOf(each, need) + 3 * hasMember(each) + 2 * Boolean(each.isWhole),
    each,
  ]);
  const makers = ranked
    .filter(([rank]) => rank > 0.5)
    .sort((a, b) => b[0] - a[0])
    .slice(0, MOST_MAKERS);
  const clients = makers.flatMap(([, maker]) => instanceOf(maker, need) ?? []);
  const wholes = need.takesPath ? [] : exports.filter(({ isWhole }) => isWhole);
  const all = [...clients, ...wholes, ...clients.slice(0, 5).flatMap((client) => partsOf(client, squeeze(need.name)))];
  // A misspelt member is on no client, and the error is then what the ticket is about.
  const isBlamed = need.chains.flat().some((member) => message.includes(member));
  // Any other object would lack it too, and so show nothing.
  const isTheClient = (each) => each.isMade && packages.includes(each.from) && affinityOf(each, need) > 0.5;
  const isPlausible = (each) =>
    depthOf(each.value, need.chains) > 0 || (isBlamed && need.isClientLike && isTheClient(each));
  return best(all.filter(isPlausible), (each) => 4 * depthOf(each.value, need.chains) + affinityOf(each, need));
}

const loadAll = async (names) => (await Promise.all(names.map(load))).flat().flatMap(exportsOf);
const own = await loadAll(packages);
const standard = async (need) => loadAll([...builtinModules.filter((name) => name === need.name), ...COMMON]);
const found = {};
for (const need of needs) {
  if (Object.keys(found).some((key) => need.key.startsWith(`${key}.`) || need.key.startsWith(`${key}(`))) continue;
  let match = need.mayBeExport ? (byName(need, own) ?? byName(need, await standard(need))) : undefined;
  if (!match && need.mayBeExport && /^[A-Z]/.test(need.name))
    match = byName(need, await loadAll(packages.flatMap(subpathsOf)));
  if (!match && need.mayBeClient) match = asClient(need, own) ?? asClient(need, await loadAll(related));
  if (!match && need.mayBeExport && need.isCalled) match = byName(need, await loadAll(related));
  // A default export goes by any name.
  if (!match && need.isConstructed)
    match = own.find(
      ({ isWhole, value, from }) =>
        isWhole &&
        typeof value === 'function' &&
        (resembles(squeeze(need.name), squeeze(from)) || /Client$/.test(need.name)),
    );
  if (match) found[need.key] = { text: match.text, imports: [] };
}
writeFileSync(report, JSON.stringify(found));
process.exit(0);
