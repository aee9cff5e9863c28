const LOOPBACK = 'localhost,127.0.0.1,[::1]';

/** `fetch`, by way of `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. As with Docker, this machine itself is never proxied. */
export const fetchThroughProxy: typeof fetch = async (input, init) => {
  const httpProxy = proxyIn('HTTP_PROXY');
  const httpsProxy = proxyIn('HTTPS_PROXY');
  const exempt = variable('NO_PROXY');
  if (!(httpProxy || httpsProxy) || exempt === '*') return fetch(input, init);
  const { default: undici } = await import('undici');
  const dispatcher = new undici.EnvHttpProxyAgent({ httpProxy, httpsProxy, noProxy: `${exempt},${LOOPBACK}` });
  // Its own `fetch`, since Node's takes only the dispatchers of the undici that it was built with.
  return (undici.fetch as unknown as typeof fetch)(input, { ...init, dispatcher } as unknown as RequestInit);
};

function proxyIn(name: string): string {
  const given = variable(name);
  const url = given === '' || given.includes('://') ? given : `http://${given}`;
  // The value is left out, since it may hold a password.
  if (url && !URL.canParse(url)) throw new Error(`${name} is not a URL`);
  return url;
}

function variable(name: string): string {
  return (process.env[name.toLowerCase()] || process.env[name] || '').trim();
}
