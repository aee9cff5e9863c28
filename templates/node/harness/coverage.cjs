// Asks V8 which functions and lines ran, from inside the program's process.
const { Session } = require('node:inspector');
const { readFileSync } = require('node:fs');
const { SourceMap } = require('node:module');
const { fileURLToPath } = require('node:url');

/** Starts counting. The function returned gives `{ path: { called, lines } }`, with lines for the app only. */
exports.start = (appFolder) => {
  const session = new Session();
  // On the program's own thread the inspector answers before `post` returns.
  const ask = (method, parameters) => {
    let answer;
    session.post(method, parameters, (_, result) => {
      answer = result;
    });
    return answer;
  };
  session.connect();
  ask('Profiler.enable');
  ask('Profiler.startPreciseCoverage', { callCount: true, detailed: true });

  return () => {
    const files = {};
    for (const { url, scriptId, functions } of ask('Profiler.takePreciseCoverage').result) {
      const path = (url.startsWith('file:') ? fileURLToPath(url) : url).replace(/\\/g, '/');
      const isApp = path.startsWith(appFolder);
      if (!isApp && !path.includes('/node_modules/')) continue;
      const file = files[path] ?? { called: [], lines: [] };
      files[path] = file;
      // The first function is the file itself.
      const called = functions.slice(1).filter(({ ranges }) => ranges[0].count > 0);
      file.called.push(...called.map(({ functionName }) => functionName));
      if (!isApp) continue;
      // What V8 ran is not the file where a loader compiled it.
      const isCompiled = process.execArgv.includes('tsx') || require('./fragment.cjs').hasRun;
      const compiled = isCompiled ? sourceOf(scriptId) : undefined;
      file.lines = file.lines.concat(
        executedLines(compiled ?? readFileSync(path, 'utf8'), functions, compiled !== undefined),
      );
    }
    // Left connected, Node would print that it is waiting for a debugger.
    session.disconnect();
    return files;
  };

  function sourceOf(scriptId) {
    ask('Debugger.enable');
    return ask('Debugger.getScriptSource', { scriptId }).scriptSource;
  }
};

/** The lines, from 1, on which some code ran. */
function executedLines(source, functions, isMapped) {
  const ran = new Uint8Array(source.length);
  const ranges = functions.flatMap((entry) => entry.ranges);
  // Outer ranges first, so that the innermost has the last word.
  ranges.sort((a, b) => a.startOffset - b.startOffset || b.endOffset - a.endOffset);
  for (const { startOffset, endOffset, count } of ranges) ran.fill(count > 0 ? 1 : 0, startOffset, endOffset);

  const inline = isMapped && /sourceMappingURL=data:application\/json;(?:[\w=-]+;)?base64,(\S+)\s*$/.exec(source);
  const map = inline && new SourceMap(JSON.parse(Buffer.from(inline[1], 'base64').toString()));
  const lines = new Set();
  let offset = 0;
  for (const [index, text] of source
    .slice(0, inline ? inline.index - 4 : undefined)
    .split('\n')
    .entries()) {
    for (const word of text.matchAll(/[\w$]+/g)) {
      if (!ran[offset + word.index]) continue;
      const line = map ? map.findEntry(index, word.index).originalLine : index;
      if (line !== undefined) lines.add(line + 1);
    }
    offset += text.length + 1;
  }
  return [...lines];
}
