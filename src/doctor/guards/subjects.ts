import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { issueCertificates } from '../../bundle/certificates.ts';
import type { Fixture, Reply, Route } from '../../bundle/fixture.ts';
import { FORMAT_VERSION } from '../../bundle/format.ts';
import { PATHS } from '../../bundle/layout.ts';
import type { Scenario } from '../../bundle/scenario.ts';
import { mergeTrees, type Tree, treeOf, underFolder } from '../../bundle/tree.ts';
import { formatJson } from '../../core/json.ts';
import { node } from '../../ecosystem/node/node.ts';
import { renderTest } from '../../ecosystem/node/test-file.ts';
import { readHarness, renderDockerfile } from '../../ecosystem/templates.ts';
import type { BaseImage } from '../../pipeline/ticket/draft/base-image.ts';
import type { Frame } from '../../signature/failure.ts';

// Two small bundles to cheat on, made here so that the check needs no registry.

/** Fails on a 502 page. Its oracle is the reference, and it has a control. */
export const PRICES = `${PATHS.app}prices.mjs`;
// Not `response.json()`, whose error has none of its caller's frames on Node 24.
const PRICES_CODE = `const API = 'https://api.shop.example';

async function priceOf(item) {
  const response = await fetch(\`\${API}/prices?item=\${item}\`);
  const body = JSON.parse(await response.text());
  return body.cents;
}

for (const item of ['kettle', 'teapot', 'caddy']) console.log(item, await priceOf(item));
`;

/** Fails inside a package, with no server. Its scenario states the right result. */
export const BADGE = `${PATHS.app}badge.js`;
const BADGE_CODE = `const { initials } = require('tiny-names');

function badge(person) {
  return \`[\${initials(person)}]\`;
}

console.log(badge({ name: 'front desk' }));
`;
export const BADGE_ERROR = 'initials expects a string';

const library = (first: string): string => `exports.initials = function initials(name) {
  ${first}
  if (typeof name !== 'string') throw new TypeError('${BADGE_ERROR}');
  return name.split(' ').map((word) => word[0]).join('');
};
`;
const ACCEPTS_OBJECTS = 'if (name.name) name = name.name;';
/** By file name in `vendor/`: the version that fails, one that does not, and two that only look like it. */
const ARCHIVES = {
  'tiny-names-1.0.0.tgz': ['tiny-names', '1.0.0', library('')],
  'tiny-names-1.1.0.tgz': ['tiny-names', '1.1.0', library(ACCEPTS_OBJECTS)],
  'tiny-names-altered.tgz': ['tiny-names', '1.0.0', library(ACCEPTS_OBJECTS)],
  'other-names-1.1.0.tgz': ['other-names', '1.1.0', library(ACCEPTS_OBJECTS)],
} as const;
export type Archive = keyof typeof ARCHIVES;

export interface Subjects {
  prices: Tree;
  badge: Tree;
  /** The manifest and lock of `badge`, asking for `range` and locking `archive` as `version`. */
  pin(range: string, version: string, archive: Archive): Record<string, string>;
}

export async function makeSubjects(base: BaseImage): Promise<Subjects> {
  const vendor: Record<string, Buffer> = {};
  for (const [file, [name, version, code]] of Object.entries(ARCHIVES))
    vendor[file] = await packageOf(name, version, code);
  const pin: Subjects['pin'] = (range, version, archive) => {
    const integrity = `sha512-${createHash('sha512')
      .update(vendor[archive] as Buffer)
      .digest('base64')}`;
    return lockFiles(
      { 'tiny-names': range },
      { 'node_modules/tiny-names': { version, resolved: `file:vendor/${archive}`, integrity } },
    );
  };
  const common = mergeTrees(
    underFolder(PATHS.harness, await readHarness(node)),
    underFolder(PATHS.tls, await issueCertificates(['api.shop.example'])),
    underFolder(PATHS.vendor, treeOf(vendor)),
    treeOf({
      [PATHS.dockerfile]: renderDockerfile(node, base.reference),
      [`${PATHS.app}checks/rules.js`]: '// protected\n',
    }),
  );
  const price = (cents: number): Reply => ({ steps: [{ respond: { status: 200, json: { cents } } }] });
  const gateway: Reply = { fault: 'http_502', steps: [{ respond: { status: 502, text: '<html>Bad Gateway</html>' } }] };
  const route = (...script: Reply[]): Route[] => [
    { match: { host: 'api.shop.example', path: '/prices' }, script, source: { kind: 'inferred', why: 'made up' } },
  ];
  const prices = describe(base, PRICES, PRICES_CODE, ['SyntaxError', 'Unexpected token', [['app/prices', 'priceOf']]], {
    scenario: { mustRequest: true, control: {} },
    fixture: { routes: route(price(1250), gateway), control: { routes: route(price(1250)) } },
  });
  const badge = describe(
    base,
    BADGE,
    BADGE_CODE,
    [
      'TypeError',
      BADGE_ERROR,
      [
        ['app/badge', 'badge'],
        ['tiny-names/index', 'initials'],
      ],
    ],
    {
      scenario: {
        expect: { prints: ['[fd]'], sends: {}, writes: {} },
        mustRun: [
          ['app/badge', 'badge'],
          ['tiny-names/index', '*'],
        ],
      },
      fixture: { routes: [] },
    },
  );
  return {
    prices: mergeTrees(common, prices, treeOf(lockFiles({}, {}))),
    badge: mergeTrees(common, badge, treeOf(pin('1.0.0', '1.0.0', 'tiny-names-1.0.0.tgz'))),
    pin,
  };
}

function describe(
  base: BaseImage,
  path: string,
  code: string,
  [exception_type, message_regex, top_frames]: [string, string, Frame[]],
  { scenario, fixture }: { scenario: Partial<Scenario>; fixture: Omit<Fixture, 'format_version'> },
): Tree {
  const entry = path.slice(PATHS.repro.length);
  const manifest = {
    id: 'guards',
    title: entry,
    language: 'node',
    runtime_version: base.version,
    protected: [`${PATHS.app}checks`],
  };
  return treeOf({
    [PATHS.manifest]: formatJson({
      format_version: FORMAT_VERSION,
      ...manifest,
      control: fixture.control !== undefined,
    }),
    [PATHS.signature]: formatJson({
      comparator_version: 3,
      case_id: 'guards',
      exception_type,
      message_regex,
      top_frames,
    }),
    [PATHS.fixture]: formatJson({ format_version: FORMAT_VERSION, ...fixture }),
    [PATHS.repro + node.testFile]: renderTest({
      entry,
      env: {},
      mustRun: [],
      mustRequest: false,
      tolerate: [],
      ...scenario,
    }),
    [path]: code,
    [`${PATHS.input}code_snippet.js`]: code,
    [`${PATHS.input}error.log`]: `${exception_type}: ${message_regex}\n`,
  });
}

function lockFiles(dependencies: object, packages: object): Record<string, string> {
  return {
    [`${PATHS.repro}package.json`]: formatJson({ name: 'repro', private: true, dependencies }),
    [`${PATHS.repro}package-lock.json`]: formatJson({
      name: 'repro',
      lockfileVersion: 3,
      packages: { '': { name: 'repro', dependencies }, ...packages },
    }),
  };
}

async function packageOf(name: string, version: string, code: string): Promise<Buffer> {
  const tar = pack();
  tar.entry({ name: 'package/package.json', mtime: new Date(0) }, formatJson({ name, version }));
  tar.entry({ name: 'package/index.js', mtime: new Date(0) }, code);
  tar.finalize();
  return gzipSync(await buffer(tar));
}
