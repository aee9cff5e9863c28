import { fixtureSchema, type MockResponse, type Route } from '../../../bundle/fixture.ts';
import { ContentError, usageError } from '../../../core/errors.ts';
import { type InputLimit, readGivenFile } from '../../../core/given-file.ts';
import { parseJson } from '../../../core/json.ts';
import { decodeText } from '../../../core/text.ts';
import type { Scrubber } from '../../../scrub/scrubber.ts';
import { toResponse } from '../../ticket/draft/responses.ts';
import type { Hints } from '../../ticket/hints.ts';
import { readOpenApi } from '../../ticket/openapi/openapi.ts';

/** What the vendor says that its server does. It counts for less than the ticket, and more than our guesses. */
export interface Vendor {
  routes: Route[];
  /** Healthy ones first. */
  responsesFor(method: string, url: URL): { response: MockResponse; why: string }[];
}

export const NO_VENDOR: Vendor = { routes: [], responsesFor: () => [] };

/** The files are scrubbed, since their responses end up in the bundle. */
export async function readVendor(options: Hints & InputLimit, scrubber: Scrubber): Promise<Vendor> {
  const { openapi, fixture } = options;
  const read = async (flag: string, path: string | undefined): Promise<{ name: string; text: string } | undefined> => {
    const file = path === undefined ? undefined : await readGivenFile(flag, path, options);
    return file && { name: file.name, text: scrubber.scrub(decodeText(file.bytes), { file: file.name }) };
  };
  const [description, script] = [await read('--openapi', openapi), await read('--fixture', fixture)];
  const api = description && readOpenApi(description.name, description.text);
  return {
    routes: script ? routesIn(script.name, script.text) : [],
    responsesFor: (method, url) =>
      (api?.responsesFor(method, url) ?? []).map(({ operation, status, headers, body }) => ({
        response: toResponse({ status, headers: Object.entries(headers), body: Buffer.from(body ?? '') }),
        why: `gives the ${status} that ${description?.name} describes for ${operation}`,
      })),
  };
}

function routesIn(name: string, text: string): Route[] {
  try {
    const source = { kind: 'stated', by: name } as const;
    return parseJson(name, text, fixtureSchema).routes.map((route) => ({ ...route, source }));
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    throw usageError(`--fixture ${error.problems[0]}.`, "Give a file in the format of a bundle's repro/fixture.json.");
  }
}
