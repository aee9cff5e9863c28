import { randomUUID } from 'node:crypto';
import { node } from '../../src/ecosystem/node/node.ts';
import { renderDockerfile } from '../../src/ecosystem/templates.ts';
import { withDigestLookUp } from '../../src/runner/digests.ts';
import { folder } from './files.js';
import { nodeVersionFor } from './runners.js';

export const ABSENT_BASE = `faultcase-absent:1@sha256:${'0'.repeat(64)}`;
const FAILURE = JSON.stringify({ exception_type: 'Broken', message: 'the total is wrong', frames: [] });
/** What a shell scenario does to fail as the signature says. */
export const FAIL = `echo '${FAILURE}' >"$FAULTCASE_OBSERVED"; exit 1`;
export const SLOW = `sleep 200; ${FAIL}`;
export const ONE_RUN = ['--runs', '1', '--repro-only'];

let pinned;

/** The engine's Node image, pinned. The runners that use no image get one that does not exist. */
export function baseFor(runner) {
  if (runner !== 'docker') return ABSENT_BASE;
  const tag = `node:${nodeVersionFor(runner)}-slim`;
  pinned ??= withDigestLookUp({}, async (digests) => `${tag}@${await digests.find(tag)}`);
  return pinned;
}

/** The files of a `repro/` on our Dockerfile, with no harness and no dependencies. */
export async function nodeContext(runner, scenario) {
  return {
    Dockerfile: renderDockerfile(node, await baseFor(runner)),
    'package.json': '{"name": "tiny"}',
    'package-lock.json': '{"name": "tiny", "lockfileVersion": 3, "packages": {"": {"name": "tiny"}}}',
    'vendor/.keep': '',
    'failing_test.mjs': `import fs from 'node:fs';\nimport cp from 'node:child_process';\n${scenario}\n`,
  };
}

/** A bundle for any runner. `before` and `after` are what it does on each side of its patch. */
export async function nodeBundle(runner, { before = '', after = '', version = nodeVersionFor(runner) } = {}) {
  const scenario = `if (fs.readFileSync('app/state', 'utf8') === 'broken\\n') {
    ${before}; fs.writeFileSync(process.env.FAULTCASE_OBSERVED, '${FAILURE}'); process.exit(1);
  } else { ${after} }`;
  return bundleOf({ language: 'node', runtime_version: version }, await nodeContext(runner, scenario));
}

/** The quickest bundle for docker. A `fresh` one is in no cache, so it is really built. */
export async function shellBundle({ before = FAIL, after = 'exit 0', base, steps = '', fresh = false } = {}) {
  const from = base ?? (await baseFor('docker'));
  return bundleOf(
    { language: 'shell' },
    {
      Dockerfile: `FROM ${from}\nCMD ["/bin/sh", "/repro/run.sh"]\nCOPY . /repro\n${steps}\n`,
      'run.sh': `read state </repro/app/state\nif [ $state = broken ]; then ${before}; else ${after}; fi\n`,
      ...(fresh && { fresh: randomUUID() }),
    },
  );
}

function bundleOf(manifest, context) {
  return folder({
    'bundle.json': { format_version: 1, id: 'tiny', title: 'A tiny bundle', ...manifest },
    ...Object.fromEntries(Object.entries(context).map(([path, content]) => [`repro/${path}`, content])),
    'repro/app/state': 'broken\n',
    'repro/failure_signature.json': {
      comparator_version: 3,
      case_id: 'tiny',
      exception_type: 'Broken',
      message_regex: '^the total is wrong$',
      top_frames: [],
    },
    'fix/candidate.patch': '--- a/repro/app/state\n+++ b/repro/app/state\n@@ -1 +1 @@\n-broken\n+mended\n',
    'fix/patch_target': 'customer_code\n',
  });
}
