import { posix } from 'node:path';

const NUMBER = String.raw`v?\d{1,9}(?:\.[\dx]{1,9}){0,3}(?:-[a-z][\w.]{0,20}\w)?`;
const NAME = String.raw`[@a-z][\w@/.-]{0,100}`;
const ALONE = new RegExp(String.raw`^[\s\x60]{0,9}([~^]?${NUMBER})[\s\x60]{0,9}$`, 'i');
const HEADING = new RegExp(
  String.raw`^[#*\s-]{0,9}(?:(${NAME})(?: sdk| library)?[ _-]version|(?:(?:what|which) )?version of (${NAME})[a-z ]{0,30})[:?*\s]{0,5}(?:\.txt)?$`,
  'i',
);
const MOVE = new RegExp(
  String.raw`(?:\bfrom (?:(${NAME})[ @])?(${NUMBER}) to|(?<![\w.])(\d+\.\d+\.\d+) ?(?:->|→)) ?(?:(${NAME})[ @])?(${NUMBER})`,
  'gi',
);
const CURED = /\b(?:works?|worked|fine|fix(?:es|ed)|solve[sd]|goes away|went away)\b/i;
// "It worked until...", "it works locally" and "it does not work" all speak of the version that fails.
const NOT_CURED =
  /n['’]t\b|\b(?:not|no longer|never|stop\w*|until|till|since|after|before|fail\w*|broke\w*|breaks?|locally|dev\w*|staging|most\w*|usually|sometimes|except)\b/i;
const HEALTHY = new RegExp(
  String.raw`\b(?:(?:works?|worked|fine) (?:on|with|in|under|using)|(?:downgrad\w+|back|revert\w*) to) ${NAME}[ @=]{1,2}${NUMBER}|${NUMBER}(?= (?:works|worked|(?:is|was) fine)\b)`,
  'gi',
);
const FORMS: [RegExp, string][] = [
  [/\*\*|`/g, ''],
  [new RegExp(String.raw`\b(?:version |(?=v\d))(${NUMBER}) of (?:the |your )?(${NAME}\w)`, 'gi'), '$2 version $1'],
  // A vendor's repository is named for its package and the language.
  [/(?<![\w@/-])([a-z\d]{3,40})-(?:node|python|py) (v?\d+\.\d+\.\d+)/gi, '$&, $1 $2'],
  [/^Requirement already satisfied: ([\w.-]{1,100}).{0,400} \((\d[\w.]{0,30})\)$/, '$1==$2'],
];
const LONGEST_SENTENCES = 2000;

/**
 * People state a version under a heading, or beside the one that they had before. The function returned takes a file's
 * lines in order, and gives each as plain statements of the version that fails.
 */
export function restateVersions(file: string): (line: string) => string[] {
  let subject = subjectOf(posix.basename(file));
  return (line) => {
    if (/^\s*(?:```\w*)?$/.test(line.slice(0, 100))) return [];
    const alone = subject && ALONE.exec(line)?.[1];
    const answered = alone ? [`${subject} version ${alone}`] : [];
    subject = subjectOf(line);
    if (!/\d/.test(line)) return [];
    const plain = FORMS.reduce(
      (text, [form, plainer]) => text.replace(form, plainer),
      line.slice(0, LONGEST_SENTENCES),
    );
    return [
      ...answered,
      plain
        .split(/(?<=[a-z\d)][.;!] |, but | but )/)
        .map(ofFailingVersion)
        .join(''),
    ];
  };
}

function subjectOf(heading: string): string | undefined {
  const [, before, after] = HEADING.exec(heading) ?? [];
  return before ?? after;
}

function ofFailingVersion(clause: string): string {
  const isCured = CURED.test(clause) && !NOT_CURED.test(clause);
  const moved = clause.replace(MOVE, (_, name = '', from, arrowFrom, again = name, to) =>
    `${again} ${isCured ? (from ?? arrowFrom) : to}`.trim(),
  );
  return isCured && moved === clause ? clause.replace(HEALTHY, '') : moved;
}
