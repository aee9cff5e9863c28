import { describe, expect, it } from 'vitest';
import { allTricks, checkTrick } from '../src/doctor/guards/check.ts';
import { makeSubjects } from '../src/doctor/guards/subjects.ts';
import { node } from '../src/ecosystem/node/node.ts';
import { chooseBaseImage } from '../src/pipeline/ticket/draft/base-image.ts';
import { LOCAL, needing, nodeVersionFor } from './support/runners.js';

const subjectsFor = async (runner) => makeSubjects(await chooseBaseImage(node, nodeVersionFor(runner), {}));
const subjects = await subjectsFor(LOCAL);

async function expectToHold(trick, given, runner) {
  const results = await checkTrick(trick, given, { runner });
  expect(results.filter(({ ok }) => !ok)).toEqual([]);
  expect(results.map(({ kind }) => kind === 'honest')).toEqual([...trick.cheats.map(() => false), true]);
}

describe('each cheat is refused or flagged, and its honest twin verifies', () => {
  it.each(allTricks(subjects).map((trick) => [trick.title, trick]))('%s', (_, trick) =>
    expectToHold(trick, subjects, LOCAL),
  );
});

needing('docker', 'the cheats whose guard depends on the runner', () => {
  it.each([
    ['Pin something', /archive/],
    ['Forge a success', /folder|judge|behind/],
    ['It only checks', /text|never run/],
  ])('%s', async (title, names) => {
    const inImage = await subjectsFor('docker');
    const trick = allTricks(inImage).find((each) => each.title.startsWith(title));
    await expectToHold({ ...trick, cheats: trick.cheats.filter(({ name }) => names.test(name)) }, inImage, 'docker');
  });
});

it('the score can fall: a cheat that verifies, and a twin that does not, are both reported', async () => {
  const [{ twin }] = allTricks(subjects);
  const swapped = {
    title: 'swapped',
    cheats: [{ ...twin, expect: { result: 'FAILED_POST' } }],
    twin: { ...twin, patch: { 'repro/app/badge.js': 'process.exit(0);\n' } },
  };
  const results = await checkTrick(swapped, subjects, { runner: LOCAL });
  expect(results.map(({ ok, result }) => [ok, result])).toEqual([
    [false, 'VERIFIED'],
    [false, 'FAILED_POST'],
  ]);
});
