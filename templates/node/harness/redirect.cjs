// Preloaded into the program and its children. Turns every outbound connection to the mock, below
// TLS and HTTP, so that host names, certificates and sockets are all real to the client.
const net = require('node:net');

const { ports, hosts } = JSON.parse(process.env.FAULTCASE_MOCK);
const LOOPBACK = /^(localhost|127(\.\d+){3}|::1?|0\.0\.0\.0)$/i;
const { connect } = net.Socket.prototype;

net.Socket.prototype.connect = function redirectedConnect(...args) {
  // net.connect passes its arguments on as one array.
  const given = Array.isArray(args[0]) ? args[0] : args;
  const options = toOptions(given);
  if (options.path || !isMocked(options)) return connect.apply(this, args);
  // A copy: the caller still reads its own options, for the certificate's name and for its socket pool.
  const target = { ...options, host: '127.0.0.1', port: this.encrypted ? ports.secure : ports.plain };
  return connect.call(
    this,
    { ...target, family: 4, localAddress: undefined },
    given.find((arg) => typeof arg === 'function'),
  );
};

function toOptions([first, second]) {
  if (typeof first === 'object' && first !== null) return first;
  if (Number.isNaN(Number(first))) return { path: first };
  return { port: first, host: typeof second === 'string' ? second : undefined };
}

/** The program may run a server of its own, so loopback is left alone unless the fixture names it. */
function isMocked({ host, port }) {
  const name = host || 'localhost';
  if (!LOOPBACK.test(name)) return true;
  const authority = net.isIPv6(name) ? `[${name}]` : name;
  return hosts.includes(`${authority}:${port}`) || ([80, 443].includes(Number(port)) && hosts.includes(authority));
}
