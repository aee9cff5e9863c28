// Part of the recorder. Keeps the program's unfinished requests, also those that never got a socket.
const { channel } = require('node:diagnostics_channel');
const { Agent } = require('node:http');

// What fetch allows a connection by default. It keeps its timeouts in a list of its own, where no hook sees them.
const FETCH_CONNECT_MS = 10_000;
// Each request's `{ method, url, site }`, oldest first. From fetch, it gains `socket` and `response`.
const pending = new Map();
// A channel that nothing holds is collected, with its subscribers.
const channels = [];
let [connecting, begun] = [0, 0];

exports.start = () => {
  const { addRequest } = Agent.prototype;
  Agent.prototype.addRequest = function observed(request, ...rest) {
    const url = `${request.protocol}//${request.getHeader?.('host') ?? request.host}${request.path}`;
    pending.set(request, { method: request.method, url, site: new Error() });
    begun++;
    request.once?.('close', () => pending.delete(request));
    return addRequest.call(this, request, ...rest);
  };

  on('request:create', ({ request }) => {
    pending.set(request, { method: request.method, url: `${request.origin}${request.path}`, site: new Error() });
    begun++;
  });
  on('client:sendHeaders', ({ request, socket }) => Object.assign(pending.get(request) ?? {}, { socket }));
  on('request:headers', ({ request, response }) => Object.assign(pending.get(request) ?? {}, { response }));
  for (const end of ['trailers', 'error']) on(`request:${end}`, ({ request }) => pending.delete(request));
  on('client:beforeConnect', () => connecting++);
  for (const end of ['connected', 'connectError']) on(`client:${end}`, () => connecting--);
};

function on(name, listener) {
  channels.push(channel(`undici:${name}`));
  channels[channels.length - 1].subscribe(listener);
}

exports.haveBegun = () => begun > 0;

/** The request that has waited longest for a response, or else the latest whose body has not all come. */
exports.awaited = () => {
  const open = [...pending].filter(([request]) => !request.res?.complete);
  const [, awaited] = open.find(([request, { response }]) => !request.res && !response) ?? open.pop() ?? [];
  return awaited && { method: awaited.method, url: awaited.url, stack: String(awaited.site.stack) };
};

/** The milliseconds within which each of fetch's own timeouts will fire. */
exports.timeouts = () => {
  const parsers = [...pending.values()].map(
    ({ socket = {} }) =>
      socket[Object.getOwnPropertySymbols(socket).find(({ description }) => description === 'parser')],
  );
  return [connecting > 0 && FETCH_CONNECT_MS, ...parsers.map((parser) => parser?.timeoutValue)].filter(Boolean);
};
