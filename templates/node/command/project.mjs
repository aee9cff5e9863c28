// The project as its command expects it: writable, with a node_modules and a package manager.
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export function copyProject(source, links) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'faultcase-run-')));
  const [app, home, bin] = ['app', 'home', 'bin'].map((name) => join(root, name));
  copy(join(source, 'app'), app);
  for (const [path, target] of Object.entries(links)) link(target, join(app, path));
  linkPackages(join(source, 'node_modules'), join(app, 'node_modules'));
  fs.mkdirSync(home);
  fs.mkdirSync(bin);
  writeLaunchers(bin, [join(source, 'harness', 'manager.mjs'), JSON.stringify(workspacesOf(app, links))]);
  return {
    app,
    home,
    path: (folder) => [bin, join(app, folder, 'node_modules/.bin'), join(app, 'node_modules/.bin')].join(':'),
    remove() {
      try {
        fs.rmSync(root, { recursive: true, force: true });
      } catch {
        // The runner throws the whole temporary folder away.
      }
    },
  };
}

function copy(from, to) {
  fs.mkdirSync(to);
  for (const entry of fs.readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [from, to].map((folder) => join(folder, entry.name));
    if (entry.isDirectory()) copy(source, target);
    else fs.writeFileSync(target, fs.readFileSync(source), { mode: fs.statSync(source).mode | 0o600 });
  }
}

/** One by one, because tools keep their caches in node_modules. The project's own links come first. */
function linkPackages(from, to) {
  for (const name of fs.existsSync(from) ? fs.readdirSync(from) : []) {
    if (name.startsWith('@') || name === '.bin') linkPackages(join(from, name), join(to, name));
    else if (!name.startsWith('.') && !fs.existsSync(join(to, name))) link(join(from, name), join(to, name));
  }
}

function link(target, path) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.symlinkSync(target, path);
}

/** Each has a link from the root's node_modules. */
function workspacesOf(app, links) {
  const own = Object.entries(links).filter(([path]) => /^node_modules\/(?!\.bin)/.test(path));
  const folders = own.map(([path, target]) => join(app, dirname(path), target, '.'));
  return [...new Set(folders)].filter((folder) => folder !== app && !folder.startsWith(join(app, 'node_modules')));
}

function writeLaunchers(bin, manager) {
  const npm = join(dirname(process.execPath), '../lib/node_modules/npm/bin');
  const scripts = { npm: [join(npm, 'npm-cli.js')], npx: [join(npm, 'npx-cli.js')], yarn: manager, pnpm: manager };
  const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;
  for (const [name, words] of Object.entries(scripts)) {
    const text = `#!/bin/sh\nexec ${[process.execPath, ...words].map(quote).join(' ')} "$@"\n`;
    if (fs.existsSync(words[0])) fs.writeFileSync(join(bin, name), text, { mode: 0o755 });
  }
}
