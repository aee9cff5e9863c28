import { escapeRegex } from '../../core/text.ts';
import type { Release } from '../../ecosystem/authoring.ts';

const VERSION = String.raw`(?<![\w.-])[v^~]?(\d{1,9}(?:\.\d{1,9}){0,2})(?:\.x)*(?!\w|\.\d)`;
const NEAR = String.raw`[^\d;]{0,60}?`;
const MOVED = new RegExp(String.raw`${VERSION}\W{0,3}(?:->|=>|→| to )\W{0,3}${VERSION}`, 'gi');
const WORKED = [
  String.raw`\b(?:work(?:s|ed|ing)|fine|ok(?:ay)?|good|no (?:problem|issue|error)s?)\b${NEAR}\b(?:on|with|in|under|version|was)\b${NEAR}${VERSION}`,
  String.raw`${VERSION}\W{0,3}(?:(?:still|was|is|it|this|everything|all) ){0,3}(?:work(?:s|ed|ing)|fine|ok(?:ay)?|good)\b`,
  String.raw`\b(?:downgrad\w+|revert\w*|(?:roll\w*|went|going) back|pinn\w+|(?:upgrad|updat|bump)\w+${NEAR}from)\b${NEAR}${VERSION}`,
].map((source) => new RegExp(source, 'gi'));
const DENIED = /\b(not|never|no longer|stop(s|ped)|neither|same|fails?|br(eaks?|oken?))\b|n['’]t\b/i;
const RUNTIME = /\b(node(\.?js)?|python|npm|pip|ubuntu|debian|macos|windows)\W{0,3}(from )?$/i;

/**
 * The version of a package, perhaps only its first numbers, that the ticket says worked. Without `isLikeliest`, the
 * sentence must name the package. It only decides what is tried: a run decides what works.
 */
export function versionThatWorked(ticket: string, release: Release, isLikeliest: boolean): string | undefined {
  const isCurrent = (version: string): boolean => `${release.version}.`.startsWith(`${version}.`);
  const names = [release.name, ...(/^@([^/]+)/.exec(release.name)?.slice(1) ?? [])].map(escapeRegex);
  const named = new RegExp(String.raw`(?<![\w/-])(${names.join('|')})(?![\w/-])`, 'i');
  for (const sentence of ticket.split(/(?<=[.!?])\s+|\n\s*\n|\n(?=\s*[-*])/).filter(({ length }) => length < 1000)) {
    const isNamed = named.test(sentence);
    if (!isNamed && !isLikeliest) continue;
    const isOurs = (text: string, version: string, at: number): boolean =>
      !isCurrent(version) &&
      !RUNTIME.test(text.slice(0, text.indexOf(version, at)).replace(/v$/, '')) &&
      // Elsewhere a bare number may be a count or a day.
      (named.test(text) || version.includes('.') || text.includes(`v${version}`));
    for (const { 1: from = '', 2: to = '', index } of sentence.matchAll(MOVED))
      if (isCurrent(to) && isOurs(sentence, from, index)) return from;
    for (const clause of sentence.split(/[,;] |\b(?:but|and now|while|whereas)\b/i)) {
      const claims = DENIED.test(clause) ? [] : WORKED.flatMap((pattern) => [...clause.matchAll(pattern)]);
      const claim = claims.find(({ 1: version = '', index }) => isOurs(clause, version, index));
      if (claim) return claim[1];
    }
  }
  return undefined;
}
