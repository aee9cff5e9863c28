import { excerpt, gist, plural } from '../core/text.ts';
import type { Match, Matches } from '../suite/match.ts';
import { renderOthers } from './others-text.ts';
import { type Paint, plain } from './terminal.ts';

const MOST_SHOWN = 10;

export function renderMatches({ found, searched, matches }: Matches, paint: Paint): string {
  const same = matches.filter(({ same_bug }) => same_bug).length;
  const { exception_type, message } = found.failure;
  const headline = same > 0 ? paint('green', 'SEEN') : paint('yellow', 'NOT SEEN');
  const lines = [
    `${paint('bold', headline)}  ${plain(`${exception_type}: ${gist(message, 100)}`)}`,
    `${same > 0 ? same : 'None'} of ${plural(searched, 'case')} ${same > 1 ? 'are' : 'is'} the same bug.`,
    ...matches.slice(0, MOST_SHOWN).flatMap((match) => renderMatch(match, paint)),
    ...(matches.length > MOST_SHOWN ? [`--json lists the other ${matches.length - MOST_SHOWN}.`] : []),
  ];
  return lines.join('\n') + renderOthers(found.others, paint);
}

function renderMatch({ id, state, title, same_bug, score, fields, confidence, basis }: Match, paint: Paint): string[] {
  const agreed = fields.filter(({ matches }) => matches).map(({ field }) => field);
  const rank = same_bug ? paint('green', 'same') : `${Math.round(score * 100)}%`.padStart(4);
  return [
    `${rank}  ${plain(id)} (${state})  ${plain(excerpt(title ?? '', 70))}`,
    ...(agreed.length > 0 ? [`      ${paint('dim', 'agrees ')} ${agreed.join(', ')}`] : []),
    ...fields
      .filter(({ matches }) => !matches)
      .map(
        ({ field, expected, observed }) =>
          `      ${paint('dim', 'differs')} ${plain(`${field}: it has ${excerpt(expected)}, and yours is ${excerpt(observed)}`)}`,
      ),
    ...(same_bug || confidence === 'low' ? [`      ${paint('dim', `${confidence} confidence.`)} ${basis}`] : []),
  ];
}
