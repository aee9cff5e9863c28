// Keeps one comment on a pull request up to date. The gate's result does not depend on it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fetchThroughProxy } from '../dist/core/fetch.js';

const { REPORTS, PULL_REQUEST, COMMENT_KEY, TOKEN, GITHUB_API_URL, GITHUB_REPOSITORY } = process.env;
const LONGEST = 60_000;
const [PAGE, MOST_PAGES] = [100, 30];
const mark = `<!-- faultcase: ${COMMENT_KEY.trim().replace(/\W+/g, '-')} -->`;
const issues = `/repos/${GITHUB_REPOSITORY}/issues`;

try {
  const [own, body] = [await findOwn(), compose()];
  await (own
    ? api('PATCH', `${issues}/comments/${own.id}`, { body })
    : api('POST', `${issues}/${PULL_REQUEST}/comments`, { body }));
} catch (error) {
  console.log(`::warning::The comment was not written: ${error.message.replace(/\s+/g, ' ')}`);
}

function compose() {
  const texts = readdirSync(REPORTS)
    .filter((name) => name.endsWith('.md'))
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
    .map((name) => readFileSync(join(REPORTS, name), 'utf8'));
  // An earlier green comment must not stand.
  if (texts.length === 0) texts.push("## ⚠️ faultcase decided nothing\n\nSee the job's log.\n");
  let body = mark;
  for (const text of texts) {
    if (body.length + text.length > LONGEST) return `${body}\nThe job's summary has the rest.\n`;
    body += `\n${text}`;
  }
  return body;
}

/** Anyone can start a comment with our mark, so it must also be by whoever the token is. */
async function findOwn() {
  // An app's token, as a workflow's is, has no user.
  const self = await api('GET', '/user').catch(() => undefined);
  const isOwn = ({ body, user }) =>
    body?.startsWith(mark) && (self ? user?.login === self.login : user?.type === 'Bot');
  for (let page = 1; page <= MOST_PAGES; page++) {
    const comments = await api('GET', `${issues}/${PULL_REQUEST}/comments?per_page=${PAGE}&page=${page}`);
    const own = comments.find(isOwn);
    if (own || comments.length < PAGE) return own;
  }
  return undefined;
}

async function api(method, path, body) {
  const response = await fetchThroughProxy(GITHUB_API_URL + path, {
    method,
    headers: {
      authorization: `Bearer ${TOKEN}`,
      accept: 'application/vnd.github+json',
      'content-type': 'application/json',
    },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(30_000),
  });
  const hint =
    response.status === 403 ? ' It needs "pull-requests: write", which a fork\'s pull request never has.' : '';
  if (!response.ok) throw new Error(`GitHub answered ${response.status}.${hint}`);
  return response.json();
}
