const ISO = '2026-12-25T08:53:19.023182868Z';
const linesOf = (text) => text.replace(/\n$/, '').split('\n');
const each = (wrap) => (text) => `${linesOf(text).flatMap(wrap).join('\n')}\n`;
const clock = (i) => `08:53:${10 + (i % 50)}`;
const request = (i) => `INFO GET /api/search?q=TypeError 200 ${i}ms`;

/** What log systems do to a program's output, one line of theirs for each of the program's. */
export const BY_LINE = {
  timestamps: each((line) => `${ISO} ${line}`),
  'timestamps and levels': each((line, i) => `[2026-12-25 ${clock(i)},172] [ERROR] ${line}`),
  compose: each((line) => `api-1  | ${line}`),
  'compose with a container name': each((line) => `api  | ${line}`),
  'docker json': each((line) => JSON.stringify({ log: `${line}\n`, stream: 'stderr', time: ISO })),
  cri: each((line) => `${ISO} stderr F ${line}`),
  kubectl: each((line) => `[pod/shop-7d9f6c5b8-x2k4q/shop] ${line}`),
  pm2: each((line) => `0|api      | ${line}`),
  'journald json': each((line) =>
    JSON.stringify({ __REALTIME_TIMESTAMP: '1798188799120000', _PID: '918', MESSAGE: line }),
  ),
  syslog: each((line, i) => `Dec 25 ${clock(i)} web-01 shop[918]: ${line}`),
  'syslog 5424': each((line) => `<11>1 ${ISO} web-01 shop 918 - - ${line}`),
  heroku: each((line) => `2026-12-25T08:53:19.119693+00:00 app[web.1]: ${line}`),
  'github actions': each((line) => `test (20)\tRun tests\t${ISO} ${line}`),
  'docker build': each((line, i) => `#12 ${i}.204 ${line}`),
  'aws logs tail': each((line) => `2026-12-25T08:53:19.093000+00:00 2026/12/25/[$LATEST]0d7c2f9e81aa ${line}`),
  'a prefix that no wrapper knows': each((line, i) => `<shop#${100 + i}> worker: ${line}`),
  colour: each((line) => `\x1b[31m${line}\x1b[0m`),
  mail: each((line) => `> ${line}`),
  crlf: each((line) => `${line}\r`),
};

export const WRAPPERS = {
  ...BY_LINE,
  journald: each((line) => (line ? `Dec 25 08:53:19 web-01 shop[918]: ${line.replaceAll('\t', '        ')}` : [])),
  'cri in pieces': each((line) => [
    `${ISO} stderr P ${line.slice(0, 9)}`,
    `${ISO} stdout F ok`,
    `${ISO} stderr F ${line.slice(9)}`,
  ]),
  'interleaved services': each((line, i) => [`job-1  | ${line}`, `web-1  | ${request(i)}`]),
  'interleaved by concurrently': each((line, i) => [`[0] ${line}`, `[1] ${request(i)}`]),
  markdown: (text) => `It breaks:\n\n\`\`\`text\n${text}\`\`\`\n\n  Any idea?\n`,
  'an indented block': (text) => `It breaks:\n\n${text.replace(/^(?=.)/gm, '    ')}\nAny idea?\n`,
  jira: (text) => `h3. Actual\n{noformat}${text.trimEnd()}{noformat}\nThanks\n`,
  'escaped newlines': (text) => `${text.replaceAll('\n', '\\n').replaceAll('\t', '\\t')}\n`,
  'syslog escapes': (text) =>
    `Dec 25 08:53:19 web-01 shop[918]: ${text.replaceAll('\n', '#012').replaceAll('\t', '#011')}\n`,
  logfmt: (text) => `time=${ISO} level=error msg="job failed" stack=${JSON.stringify(text)} job=7\n`,
  pino: (text) => `${JSON.stringify({ level: 50, time: 1798188776318, err: { stack: text }, msg: 'job failed' })}\n`,
  winston: (text) => `${JSON.stringify({ level: 'error', message: text, timestamp: ISO })}\n`,
  'cloudwatch export': (text) => JSON.stringify({ events: events(text) }, null, 4),
  'cloudwatch export on one line': (text) => JSON.stringify({ events: events(text) }),
};

function events(text) {
  return linesOf(text).map((message) => ({ timestamp: 1798188799120, message, ingestionTime: 1798188801377 }));
}
