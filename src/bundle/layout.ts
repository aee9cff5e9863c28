/** Where things are in a bundle, from its root. */
export const PATHS = {
  manifest: 'bundle.json',
  readme: 'README.md',
  case: 'case.yaml',
  input: 'input/',
  repro: 'repro/',
  app: 'repro/app/',
  dockerfile: 'repro/Dockerfile',
  harness: 'repro/harness/',
  tls: 'repro/tls/',
  vendor: 'repro/vendor/',
  fixture: 'repro/fixture.json',
  signature: 'repro/failure_signature.json',
  evidence: 'analysis/evidence.json',
  ticket: 'analysis/ticket.json',
  compiled: 'analysis/compiled_case.json',
  analysis: 'analysis/likely_root_causes.md',
  diagnosis: 'analysis/untested_diagnosis.md',
  patch: 'fix/candidate.patch',
  patchTarget: 'fix/patch_target',
  edits: 'fix/edits/',
  verification: 'fix/verification.json',
  reply: 'reply.md',
  refusal: 'missing_info.json',
} as const;

/** What is beside a bundle, or in place of one, while an author is at work on it. */
export const WORKSPACE = {
  prompt: 'PROMPT.md',
  root: 'workspace/',
  state: 'workspace/state.json',
  reference: 'workspace/REFERENCE.md',
  draft: 'workspace/draft/',
  sdk: 'workspace/sdk/',
  frozen: 'workspace/frozen/',
} as const;

/** What an archive has beside its bundle or suite. It stays in the unpacked folder, and is no part of either. */
export const ARCHIVE = {
  index: 'faultcase-pack/index.json',
  sums: 'faultcase-pack/SHA256SUMS',
  script: 'faultcase-pack/replay.sh',
  shared: 'faultcase-pack/shared.txt',
  imageNames: 'faultcase-pack/images.txt',
  images: 'faultcase-pack/images/',
  loadManifest: 'faultcase-pack/images/manifest.json',
} as const;
