// Decides which of the program's connections fail before they can carry a request.

export const isCertificateFault = (fault) => /_(certificate|chain)$/.test(fault);
const isLookupFault = (fault) => fault.startsWith('dns_');

/** Returns a function from the URL of an origin to the entry of `connections` that fails it, if any does. */
export function createGate(connections) {
  // A name is looked up before anything connects to it.
  const rules = [true, false].flatMap((early) =>
    connections.filter(({ fault }) => isLookupFault(fault) === early).map((rule) => ({ ...rule, seen: 0 })),
  );
  return ({ protocol, host }) => {
    for (const rule of rules) {
      if (rule.host.toLowerCase() !== host || (isCertificateFault(rule.fault) && protocol !== 'https:')) continue;
      const { after = 0, times = Infinity } = rule;
      rule.seen++;
      if (rule.seen > after && rule.seen <= after + times) return rule;
    }
    return undefined;
  };
}
