import { prefix } from '../wrapper.ts';
import { TIME } from './timestamp.ts';

const NOT_A_LEVEL = '(?!(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|CRITICAL) )';
const PROCESS = String.raw`[\w./@-]{1,80}\[\d{1,9}\]`;

/** Also what `journalctl` prints. With no process id, only syslog's own date tells a tag from a message's first words. */
export const syslog = prefix(
  new RegExp(
    String.raw`^(?:<\d{1,3}>)?(?:${TIME} (?=\S{1,80} ${PROCESS}: ?)|[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d )${NOT_A_LEVEL}(?<writer>[\w.-]{1,80} (?:${PROCESS}|[a-z][\w./-]{0,80})):(?: |$)`,
  ),
  { isStamped: true },
);

export const syslog5424 = prefix(
  /^<\d{1,3}>1 \S{1,40} (?<writer>\S{1,255} \S{1,48} \S{1,128}) \S{1,32} (?:-|(?:\[[^\]]{0,500}\]){1,9})(?: |$)/,
  {
    isStamped: true,
  },
);

/** Fly.io adds a region and a level. */
export const heroku = prefix(
  new RegExp(String.raw`^${TIME} (?<writer>[a-z]{1,20}\[[\w.-]{1,60}\])(?::(?: |$)| [a-z]{3} \[\w{1,9}\] ?)`),
  {
    isStamped: true,
  },
);
