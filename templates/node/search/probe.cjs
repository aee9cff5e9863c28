// Added to the preload while a healthy response is being worked out, and never part of a bundle. A marked body turns
// into a value that has whatever the program reads from it, and each such read is written down.
(() => {
  const { appendFileSync } = require('node:fs');
  const { TLSSocket } = require('node:tls');
  const { mark, report, absent, present, literals, promoted, wanted, mostBodies } = JSON.parse('SETTINGS');

  const NEVER = /^(then|toJSON|constructor|prototype|nodeType|\$\$typeof|_.*|pipe|on|buffer|byteLength)$/;
  const OF_LISTS =
    /^(map|forEach|filter|find|findIndex|findLast|reduce|some|every|flatMap|flat|sort|join|at|push|pop|shift|reverse)$/;
  const OF_TEXT =
    /^(to(Lower|Upper)Case|trim\w*|split|replace(All)?|(starts|ends)With|substr(ing)?|pad\w+|match|charAt|localeCompare)$/;
  const OF_EITHER = /^(length|slice|includes|indexOf|concat)$/;
  const [isAbsent, isPresent] = [absent, present].map((source) => new RegExp(source, 'i'));
  const file = require('node:path').resolve(report);
  const { parse, stringify } = JSON;
  const { isArray } = Array;
  const open = new WeakMap();
  const noted = new Set();
  let bodies = 0;

  function note(event) {
    const line = stringify(event);
    if (noted.size < 1500 && !noted.has(line)) appendFileSync(file, `${line}\n`);
    noted.add(line);
  }

  function isByProgram() {
    const reader = new Error().stack.split('\n').find((line) => /[\\/]|node:/.test(line) && !line.includes(__filename));
    return reader !== undefined && !/node_modules|node:|[\\/]harness[\\/]/.test(reader);
  }

  /** What stands for a field that the body lacks. A library is given one only where it has shown that it needs it. */
  function field(body, path) {
    const name = path[path.length - 1];
    if (NEVER.test(name)) return undefined;
    const isNeeded = promoted.some((each) => each.body === body && each.path.every((key, i) => key === path[i]));
    const isRead = wanted.includes(name.toLowerCase().replace(/[_-]/g, ''));
    const isLast = promoted.some((each) => each.body === body && each.path.join() === path.join());
    const isWanted = isPresent.test(name) || isLast || (!isAbsent.test(name) && (isNeeded || isRead || isByProgram()));
    note({ body, path, withheld: !isWanted });
    if (!isWanted) return undefined;
    if (Object.hasOwn(literals, name)) return literals[name];
    return isPresent.test(name) || unknown(body, path);
  }

  function unknown(body, path) {
    const as = (type, value) => {
      note({ body, path, type });
      return value;
    };
    const list = () => as('list', [unknown(body, [...path, 0])]);
    const member = (value, key) => (typeof value[key] === 'function' ? value[key].bind(value) : value[key]);
    const proxy = new Proxy(
      {},
      {
        get(target, key) {
          if (key === Symbol.toPrimitive) return (hint) => (hint === 'number' ? as('number', 1) : '1');
          if (key === Symbol.iterator) return member(list(), key);
          if (typeof key === 'symbol' || key in target) return target[key];
          if (key === 'toJSON') return () => '1';
          if (OF_LISTS.test(key) || /^\d+$/.test(key)) return member(list(), /^\d+$/.test(key) ? 0 : key);
          if (OF_TEXT.test(key)) return member(as('text', '1'), key);
          if (OF_EITHER.test(key)) return member(as('sequence', [unknown(body, [...path, 0])]), key);
          if (/^to(Fixed|Precision)$/.test(key)) return member(as('number', 1), key);
          return field(body, [...path, key]);
        },
        ownKeys: (target) => Reflect.ownKeys(isByProgram() ? as('object', target) : target),
      },
    );
    open.set(proxy, as);
    return proxy;
  }

  function known(body, path, value) {
    if (typeof value !== 'object' || value === null) return value;
    if (isArray(value)) return value.map((item) => known(body, [...path, 0], item));
    const copy = Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, known(body, [...path, key], item)]),
    );
    return new Proxy(copy, {
      get: (target, key) => (typeof key === 'symbol' || key in target ? target[key] : field(body, [...path, key])),
    });
  }

  JSON.parse = function probedParse(text, ...rest) {
    if (open.has(text)) return open.get(text)('json', {});
    const value = parse(text, ...rest);
    const body = value?.[mark];
    if (body === undefined) return value;
    note({ body, path: [] });
    if (++bodies > mostBodies) process.exit(1);
    return 'value' in value ? known(body, [], value.value) : unknown(body, []);
  };
  Array.isArray = (value) => (open.has(value) ? isByProgram() && open.get(value)('list', true) : isArray(value));

  // Where it connects shows a local server to take over, and a protocol that the mock does not speak.
  const net = require('node:net');
  const { connect } = net.Socket.prototype;
  const listening = new Set();
  net.Socket.prototype.connect = function probedConnect(...args) {
    const [first, second] = Array.isArray(args[0]) ? args[0] : args;
    const { host, port, path } = typeof first === 'object' ? first : { port: first, host: second };
    if (!path && Number(port) > 0 && !listening.has(Number(port)))
      note({ host: (typeof host === 'string' && host) || 'localhost', port: Number(port) });
    return connect.apply(this, args);
  };
  const { emit: emitOnServer } = net.Server.prototype;
  net.Server.prototype.emit = function probedEmit(event, ...args) {
    if (event === 'listening') listening.add(this.address().port);
    return emitOnServer.call(this, event, ...args);
  };

  // The host is in the journal by now, and a client may go on retrying for minutes.
  const { emit } = TLSSocket.prototype;
  TLSSocket.prototype.emit = function probedEmit(event, ...args) {
    if (event === 'error' && args[0]?.code === 'ERR_TLS_CERT_ALTNAME_INVALID') process.exit(1);
    return emit.call(this, event, ...args);
  };
})();
