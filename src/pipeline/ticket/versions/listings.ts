import type { Text } from '../texts.ts';
import { joinVersions, type Line } from '../versions.ts';
import { type Listed, originOf } from './listed.ts';

const LONGEST_LINE = 2000;
/** package.json, `npm ls`, envinfo, `pip list`, `pip freeze` and requirements, pyproject.toml, Pipfile.lock. */
const LISTING =
  /"(?:dev)?dependencies": ?\{|^[+`├└][-─][-─┬] \S+@\d|^ {0,4}(?:npmPackages|Binaries):$|^Package +Version\b|^[\w.-]{1,100}(?:\[[\w,]+\])?(?:[=~>]=\d| @ [\w+]{1,9}:\/)|^-e \S+#egg=|^\[(?:project|tool\.poetry)[\].]|"pipfile-spec"/im;
/** A package's name and then its specifier, in package.json, `npm ls` and `pip freeze`. */
const SPECIFIED = [
  /^\s*"((?:@[\w.-]+\/)?[\w.-]+)": ?"((?:file|link|workspace|portal|github|gitlab|bitbucket|git(?:\+\w+)?):[^"]*)"/,
  /[-─┬] ((?:@[\w.-]+\/)?[\w.-]+)@\S* (?:-> |\((?=git))(\S+)/,
  /^\s*"?([\w.-]+)(?:\[[\w,]+\])? @ ((?:file|https?|git\+\w+):\S+)/,
  /^(?=(?:-e )?\S+[#&]egg=([\w.-]+))(?:-e )?(\S+)/,
];

/** The lines of a file that lists packages, and none of any other. */
export function listingLines({ file, text }: Text): Line[] {
  if (!LISTING.test(text.slice(0, 64 * 1024))) return [];
  const withName = joinVersions();
  return text.split('\n').map((line, i) => ({ text: withName(line.slice(0, LONGEST_LINE)), file, line: i + 1 }));
}

/** The packages that these lines take from somewhere other than a registry. */
export function findSpecified(lines: Line[]): Listed[] {
  return lines.flatMap(({ text, file, line }) => {
    const [, name, specifier = ''] = SPECIFIED.map((pattern) => pattern.exec(text)).find(Boolean) ?? [];
    const origin = originOf(specifier);
    return name && origin ? [{ name, version: '', origin, file, line }] : [];
  });
}
