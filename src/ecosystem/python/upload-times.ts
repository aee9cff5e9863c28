import { z } from 'zod';
import { tryParseJson } from '../../core/json.ts';
import type { FetchOptions } from '../authoring.ts';
import { askPip } from './pip.ts';

// Through pip's own session, so that the user's index, credentials, proxy and certificates all apply (PEP 700).
const ASK = `
options, _ = command.parse_args(["--no-input"])
session = command._build_session(options)
session.auth.prompting = False
files = {name: [] for name in sys.argv[2:]}
for name in files:
    for index in [] if options.no_index else [options.index_url, *options.extra_index_urls]:
        page = session.get(f"{index.rstrip('/')}/{name}/", headers={"Accept": "application/vnd.pypi.simple.v1+json"})
        if page.ok and "json" in page.headers.get("Content-Type", ""):
            files[name] += [[each["filename"], each.get("upload-time")] for each in page.json()["files"]]
print(json.dumps(files))
`;
const filesSchema = z.record(z.string(), z.array(z.tuple([z.string(), z.string().nullable()])));

/** For each package, the versions whose first wheel came out after `time`. One with no upload times is left out. */
export async function releasedAfter(
  time: string,
  names: string[],
  options: FetchOptions,
): Promise<Map<string, string[]>> {
  if (options.offline || names.length === 0) return new Map();
  const stdout = await askPip(ASK, names, options);
  const late = new Map<string, string[]>();
  for (const [name, files] of Object.entries(tryParseJson(stdout, filesSchema) ?? {})) {
    const wheels = files.flatMap(([filename, uploaded]) => {
      const version = /^[^-]+-(\d[\w.!+]*)-.*\.whl$/.exec(filename)?.[1];
      return version ? [{ version, uploaded: Date.parse(uploaded ?? '') }] : [];
    });
    if (wheels.length === 0 || wheels.some(({ uploaded }) => Number.isNaN(uploaded))) continue;
    const early = new Set(wheels.filter(({ uploaded }) => uploaded <= Date.parse(time)).map(({ version }) => version));
    late.set(
      name,
      [...new Set(wheels.map(({ version }) => version))].filter((version) => !early.has(version)),
    );
  }
  return late;
}
