import { expect, it } from 'vitest';
import { play } from './programs.js';

const FAILS = `function decode() { decodeURIComponent('%'); }
  function sync() {
    try { decode(); } catch (cause) {
      const error = new TypeError('could not sync');
      error.stack += \`\\ncaused by: \${cause.stack}\\ncaused by: Timeout: too slow\\n    at wait (/srv/a.js:1:1)\`;
      return error;
    }
  }`;

it.concurrent.each([
  ['in a JSON log', 'console.log(JSON.stringify({ level: 50, err: { stack: sync().stack } }));'],
  ['in plain text', 'console.error(sync().stack);'],
  ['in an error that is thrown', 'throw sync();'],
])('reads the causes that are appended to a stack %s', async (_, report) => {
  expect((await play('node', `${FAILS}\n${report}`)).failure).toEqual({
    exception_type: 'TypeError',
    message: 'could not sync',
    frames: [
      ['app/main', '<anonymous>'],
      ['app/main', 'sync'],
    ],
    causes: [
      { exception_type: 'URIError', message: 'URI malformed' },
      { exception_type: 'Timeout', message: 'too slow' },
    ],
  });
});
