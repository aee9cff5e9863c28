// A project to capture: it has mocha installed, and its tests keep one core busy for some seconds.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { newMark } from './subjects.mjs';
import { run } from './timing.mjs';

const TEST_FILES = 20;
const FILES = {
  '.gitignore': 'node_modules\n',
  'package.json': JSON.stringify({ scripts: { test: 'mocha --timeout 0' }, devDependencies: { mocha: '10.8.2' } }),
  'src/login.js': `const { pbkdf2Sync } = require('node:crypto');
exports.digest = (word) => pbkdf2Sync(word, 'salt', 100_000, 32, 'sha512');
`,
  'test/total.js': `it('totals', () => {
  require('node:assert').strictEqual(require('../src/total.js').total({ price: 2, quantity: 3 }), 6);
});
`,
};
const loginTests = (file) => `for (const word of ['a', 'b', 'c', 'd', 'e'])
  it('digests ${file}' + word, () => require('node:assert').ok(require('../src/login.js').digest(word)));
`;

export function makeProject(folder) {
  for (const [path, text] of Object.entries(FILES)) write(folder, path, text);
  for (let file = 0; file < TEST_FILES; file++) write(folder, `test/login-${file}.js`, loginTests(file));
  run(['npm', 'install', '--ignore-scripts'], { cwd: folder });
  run(['git', 'init'], { cwd: folder });
  return folder;
}

/** A bug and then its fix, in code that no cache has seen. */
export function commitFix(folder) {
  const git = (...args) =>
    run(['git', '-c', 'user.name=A', '-c', 'user.email=a@example.com', ...args], { cwd: folder });
  const mark = newMark();
  for (const total of ['item.price', 'item.price * item.quantity']) {
    write(folder, 'src/total.js', `// ${mark}\nexports.total = (item) => ${total};\n`);
    git('add', '.');
    git('commit', '--no-gpg-sign', '--message', total);
  }
}

function write(folder, path, text) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), text);
}
