import type { Candidate } from '../../signature/tally.ts';
import { findBlocks } from './blocks.ts';
import { OTHER_LANGUAGES } from './languages.ts';
import type { Scan } from './scan.ts';
import type { Text } from './texts.ts';

/** What the inputs hold in a language that no bundle can be made for. */
export interface Foreign {
  language: string;
  hasCode: boolean;
  hasTrace: boolean;
  hasRuntime: boolean;
  /** Absent too for a language whose traces we cannot read. */
  failure?: Candidate;
}

/** The label of a fenced block, a line of its code, and its runtime's version. */
const SIGNS: Record<string, Record<'label' | 'code' | 'runtime', RegExp>> = {
  Java: {
    label: /^(java|kotlin|kt)$/,
    code: /^import [a-z]+\.[\w.*]{1,200};$|^ {0,40}(public|private) (static |final )*(class \w+ \{|void \w+\()/m,
    runtime: /\b(java|(open)?jdk|jre|temurin|corretto)(\.version>|[ :="-]{0,3}(version[ :="]{1,3})?)(1\.8|8|[12]\d)\b/i,
  },
  Go: {
    label: /^go(lang)?$/,
    code: /^package main$|^func [\w(].{0,300}\{$|\berr != nil\b/m,
    runtime: /\bgo(lang)?[ :]{0,2}v?1\.\d\d\b/i,
  },
  Ruby: {
    label: /^(ruby|rb)$/,
    code: /^require(_relative)? ['"]|\bdo \|\w+(, \w+)?\|$/m,
    runtime: /\bruby[ :/"'-]{1,3}(version[ :]{1,2})?v?[234]\.\d/i,
  },
  PHP: {
    label: /^php$/,
    code: /^<\?php|^ {0,40}\$\w+ = .{0,300};$/m,
    runtime: /\bphp[ :/-]{0,2}(version[ :]{1,2})?v?[578]\.\d/i,
  },
  Rust: {
    label: /^(rust|rs)$/,
    code: /^(pub )?(async )?fn \w+\(|^use \w+::/m,
    runtime: /\brustc?[ :-]{1,2}(version[ :=" ]{1,4})?v?1\.\d\d/i,
  },
  'C#': {
    label: /^(cs|csharp)$/,
    code: /^using System[\w.]{0,100};$/m,
    runtime: /(\.NET( Core| Framework)? |<TargetFramework>net)\d/,
  },
};
const CHARACTERS_SEARCHED = 256 * 1024;

/** `known` is how much there is in a language of ours: code, only its name, or nothing. */
export function findForeign(texts: Text[], scan: Scan, known: 'code' | 'name' | undefined): Foreign | undefined {
  const heads = texts.map(({ text }) => text.slice(0, CHARACTERS_SEARCHED));
  const labels = heads.flatMap((text) => findBlocks(text).map(({ label }) => label));
  const isShown = (sign: RegExp | undefined, among = heads): boolean => among.some((text) => sign?.test(text));
  const found = OTHER_LANGUAGES.map(({ language, extension }): Foreign => {
    const { label, code, runtime } = SIGNS[language] ?? {};
    return {
      language,
      hasCode: texts.some(({ file }) => extension.test(file)) || isShown(label, labels) || isShown(code),
      hasTrace: scan.otherTraces.has(language),
      hasRuntime: isShown(runtime),
      failure: [scan.chosen, ...scan.ranked].find((each) => each?.language.name === language),
    };
  });
  return (
    found.find(({ hasTrace, failure }) => hasTrace && failure === scan.chosen) ??
    found.find(({ hasTrace }) => hasTrace) ??
    found.find(({ hasCode }) => hasCode && known !== 'code') ??
    found.find(({ hasRuntime }) => hasRuntime && !known)
  );
}
