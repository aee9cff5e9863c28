export const COLLECT_TRAFFIC =
  'Record the failing run as a HAR file with response bodies, for example with `mitmdump --set hardump=traffic.har`, and blank any keys in it.';
