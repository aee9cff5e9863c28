import type { Scenario } from '../../bundle/scenario.ts';
import { explainScenario, formatLiteral } from '../scenario-text.ts';
import { DECLARES_ENCODING } from './lockfile.ts';
import { type Token, tokenize } from './tokens.ts';

const IMPORT = 'from harness.scenario import scenario';
export const SYNTAX = {
  key: (key: string) => JSON.stringify(key),
  indent: '    ',
  truth: 'True',
  falsity: 'False',
  nothing: 'None',
};
// Each could bring in code from outside app/.
const LOADS_CODE = /^(PYTHON(?!HASHSEED$)|LD_|OPENSSL_)/;

export function renderTest(scenario: Scenario): string {
  const fields = explainScenario(scenario).flatMap(({ key, comment, value }) => [
    ...(comment ? [`    # ${comment}`] : []),
    `    ${key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)}=${formatLiteral(value, SYNTAX, 1)},`,
  ]);
  return [
    '# Exits 1 while the bug is there, and 0 once it is fixed. fixture.json scripts the server.',
    IMPORT,
    '',
    'scenario(',
    ...fields,
    '    # To say what must be true yourself, add a check of run.stdout, run.requests or run.files:',
    '    # check=lambda run: "done" in run.stdout,',
    ')',
    '',
  ].join('\n');
}

export function isDeclarative(test: string): boolean {
  try {
    const [load, call, ...rest] = tokenize(test).map(({ tokens }) => tokens);
    const textOf = (tokens: Token[] = []): string => tokens.map(({ text }) => text).join(' ');
    if (DECLARES_ENCODING.test(test.slice(0, 4000).replace(/\r\n?/g, '\n')) || !call || rest.length > 0) return false;
    if (textOf(load) !== IMPORT.replace('.', ' . ') || textOf(call.slice(0, 2)) !== 'scenario (') return false;
    const fields = call.slice(2, -1);
    return call.at(-1)?.text === ')' && fields.every((_, at) => isData(fields, at));
  } catch {
    return false;
  }
}

function isData(tokens: Token[], at: number): boolean {
  const [{ kind, text, value }, next, third] = tokens.slice(at, at + 3) as [Token, Token?, Token?];
  if (text === '-') return next?.kind === 'number';
  if (kind === 'operator') return '[]{},:='.includes(text) && text.length === 1;
  if (kind === 'number') return true;
  // Two strings side by side are one, and an escape can spell anything.
  if (kind === 'string')
    return (
      value !== undefined &&
      next?.kind !== 'string' &&
      !(next?.text === ':' && (LOADS_CODE.test(value) || /^\w*\\[xuUN0-7\n]/.test(value)))
    );
  if (text === 'entry')
    return next?.text === '=' && /^app\/(?!.*(\.\.|\\))/.test(third?.value ?? '') && tokens[at + 3]?.text !== '[';
  return next?.text === '=' || ['True', 'False', 'None'].includes(text);
}
