import { BOUNDARY } from '../trace.ts';
import { prefix, type Wrapper } from '../wrapper.ts';

/** Stamped, so that a message whose later lines start with `>` ends there and is not altered. */
export const mailQuote = prefix(/^>(?: ?>){0,20} ?/, { isStamped: true, isQuoted: true });

// Jira, HTML and chat may open and close a block on its first and last lines.
const TAG = String.raw`\{(?:code|noformat|quote)(?::[^}]{0,100})?\}|</?(?:pre|code)>`;
const FENCE = /^\s{0,8}(?:```|~~~(?=\w)|~~~$)`*[\w+-]{0,20}\s*$/;
const OPENS = new RegExp(`^(?:${TAG}|\`\`\`)+`);
const CLOSES = new RegExp(`(?:${TAG}|\`\`\`)+$`);
const ENTITIES: Record<string, string> = { lt: '<', gt: '>', quot: '"', amp: '&' };
const PHP_HTML = /^<b>(?:Fatal|Parse) error<\/b>: /;

/** The edges of a Markdown, Jira or HTML block become boundaries. */
export const markup: Wrapper = (text) => {
  if (text === BOUNDARY) return undefined;
  if (FENCE.test(text)) return [{ text: BOUNDARY }];
  const opens = OPENS.exec(text);
  if (opens) return [{ text: `${BOUNDARY}\n${text.slice(opens[0].length)}` }];
  const last = text.at(-1);
  const closes = last === '}' || last === '>' || last === '`' ? CLOSES.exec(text.slice(-200)) : null;
  if (closes) return [{ text: `${text.slice(0, -closes[0].length)}\n${BOUNDARY}` }];
  // With html_errors, PHP marks its own words up and escapes the rest.
  if (PHP_HTML.test(text)) return [{ text: unescaped(text.replace(/<\/?b>|<br \/>/g, '')) }];
  // In a message an entity may be what the program printed. In a frame it never is.
  if (!/^\s*(?:File &quot;|at .{0,200}&lt;)/.test(text)) return undefined;
  return [{ text: unescaped(text) }];
};

function unescaped(text: string): string {
  return text.replace(/&(lt|gt|quot|amp|#0?39|#x27);/g, (_, name: string) => ENTITIES[name] ?? "'");
}
