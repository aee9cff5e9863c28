import { describe, expect, it } from 'vitest';
import { namedPackages } from '../../src/pipeline/ticket/draft/packages/named.ts';
import { findInstalled, findNamed } from '../../src/pipeline/ticket/versions/named.ts';
import { holds, soup } from '../support/property.js';
import { evidenceOf } from './evidence-support.js';

async function chosen(files) {
  const evidence = await evidenceOf({ 'error.log': 'TypeError: it is not a function\n', ...files });
  return namedPackages(evidence, evidence.sources.map(({ text }) => text).join('\n')).chosen;
}
const js = { 'app.js': 'client.send();\n' };
const py = { 'app.py': 'client.send()\n' };
const filler = Array.from({ length: 80 }, (_, i) => `filler${i}`);

describe('the packages that a ticket names', () => {
  it.each([
    ['a line of versions', { ...js, 'versions.txt': 'twilio 3.57.0, node v20.20.2\n' }, ['twilio']],
    ['npm ls', { ...js, 'versions.txt': 'shop@1.0.0 /srv/app\n+-- got@7.1.0\n| `-- p-timeout@1.2.1\n' }, ['got']],
    [
      'package.json',
      { ...js, 'package.json': { version: '1.0.0', dependencies: { ky: '^1.0.0', typescript: '^5.0.0' } } },
      ['ky'],
    ],
    ['pip show', { ...py, 'versions.txt': 'Name: PyGithub\nVersion: 2.1.1\n' }, ['pygithub']],
    [
      'pip list',
      { ...py, 'versions.txt': 'Package Version\n------- -------\ngroq    0.9.0\npip     24.0\n' },
      ['groq'],
    ],
    ['a requirement in a sentence', { ...py, 'ticket.md': 'We have groq==0.9.0 on Ubuntu 22.04.3.\n' }, ['groq']],
    ['a word called an SDK', { ...js, 'ticket.md': 'The twilio SDK 3.57.0 fails.\n' }, ['twilio']],
    ['an install command', { ...py, 'ticket.md': 'I ran `pip install -U groq` first.\n' }, ['groq']],
    [
      'a word that the code bears out',
      { 'app.js': 'new Stripe(key);\n', 'ticket.md': 'On stripe 14.1.0.' },
      ['stripe'],
    ],
  ])('are read from %s', async (_, files, names) => {
    expect(await chosen(files)).toEqual(names);
  });

  it.each([
    'Our app 1.2.3 runs on Postgres 15.4.1 behind nginx 1.25.3, since release 2.0.1.',
    'We pip install everything at boot. The client 2.0.0 talks to admin@10.0.0.1.',
    '> billing@1.0.0 start',
    'Run `npm install -g serve`.',
  ])('are not the words of %j', async (text) => {
    expect(await chosen({ 'app.js': 'app.use(client.send());\n', 'ticket.md': `${text}\n` })).toEqual([]);
  });

  it('are, of many, those that the code, the error or the prose points to', async () => {
    const names = [...filler, 'PyGithub', 'slack_sdk', 'tenacity', 'boto3'];
    const files = {
      'app.py': 'Github(token).get_repo(name)\n',
      'requirements.txt': names.map((name) => `${name}==1.0.0\n`).join(''),
      'error.log': 'Traceback (most recent call last):\n  File "app.py", line 1, in <module>\nSlackApiError: no\n',
      'ticket.md': 'It is wrapped in tenacity.\n',
    };
    expect(await chosen(files)).toEqual(['pygithub', 'slack-sdk', 'tenacity']);
    const scoped = [...filler, '@aws-sdk/client-s3', '@aws-sdk/client-sqs', '@octokit/rest'];
    const dependencies = Object.fromEntries(scoped.map((name) => [name, '^3.0.0']));
    expect(await chosen({ 'app.js': 'new S3Client(octokit);\n', 'package.json': { dependencies } })).toEqual([
      '@aws-sdk/client-s3',
      '@octokit/rest',
    ]);
  });

  it('are always words of the text', () =>
    holds(
      soup('got', '@a/b', '@', '==', '1.2.3', ' ', '"', ': ', '^', '+-- ', 'pip install ', '`', ' sdk '),
      (text) => {
        const lines = [{ text, file: 'versions.txt', line: 1 }];
        for (const name of [...findNamed(lines, () => 'versions').keys(), ...findInstalled(text)])
          expect(name !== '' && text.includes(name)).toBe(true);
      },
    ));
});
