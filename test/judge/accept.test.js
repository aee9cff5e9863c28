import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { createPatch } from 'diff';
import { describe, expect, it } from 'vitest';
import { runPipeline } from '../../dist/index.js';
import { readCase } from '../search/support.js';
import { faultcase } from '../support/cli.js';
import { copyOf, file, read } from '../support/files.js';
import { LOCAL } from '../support/runners.js';
import { bundleOf } from './support.js';

const SUBJECTS = {
  node: {
    code: `function label(order) {
  return order.customer.name;
}
for (const order of [{ customer: { name: 'a' } }, { customer: null }]) console.log(label(order));
`,
    from: 'return order.customer.name;',
    fallback: (text) => `return order.customer?.name ?? ${text};`,
    refusal: "if (!order.customer) throw new RangeError('no customer');\n  $&",
    thrown: 'RangeError: no customer',
    junk: 'undefined',
  },
  python: {
    code: `def label(order):
    return order["customer"]["name"]

for order in [{"customer": {"name": "a"}}, {"customer": None}]:
    print(label(order))
`,
    from: 'return order["customer"]["name"]',
    fallback: (text) => `return order["customer"]["name"] if order["customer"] else ${text}`,
    refusal: 'if not order["customer"]:\n        raise ValueError("no customer")\n    $&',
    thrown: 'ValueError: no customer',
    junk: 'float("nan")',
  },
};

describe.each(Object.entries(SUBJECTS))(
  '--accept, in %s',
  (language, { code, from, fallback, refusal, thrown, junk }) => {
    const bundle = bundleOf(code, [], undefined, language);
    const resume = (out, ...flags) =>
      faultcase(['run', '-o', out, '--resume', '--runner', LOCAL, '--runs', '1', ...flags]);
    const patch = (to) => ['--patch', file('fix.patch', createPatch('code_snippet', code, code.replace(from, to)))];

    it('writes the lines that the verdict showed, and holds the next patch to them', async () => {
      const out = copyOf(await bundle());
      const shown = await resume(out, ...patch(fallback('"guest"')));
      expect(shown.exit).toBe(1);
      expect(shown.stdout).toMatch(
        /^FAILED_UNPROVEN.*\n[\s\S]* {2}expect:\n {4}prints:\n {6}- a\n {6}- guest\n[\s\S]*--resume.* --accept/m,
      );
      expect((await resume(out, '--accept')).stdout).toMatch(/^VERIFIED[\s\S]*oracle +asserted/m);
      expect(readCase(out)).toMatchObject({ expect: { prints: ['a', 'guest'] }, source: { expect: 'stated' } });
      expect((await resume(out, ...patch(fallback('"nobody"')))).stdout).toMatch(
        /^FAILED_POST.*did not print "guest"/m,
      );
    });

    it('takes a deliberate error as expect.throws, also in a bundle with no case', async () => {
      const out = copyOf(await bundle());
      for (const path of ['case.yaml', 'analysis/compiled_case.json']) rmSync(join(out, path));
      expect((await resume(out, ...patch(refusal))).stdout).toContain(`throws: "${thrown}"`);
      expect((await resume(out, '--accept')).exit).toBe(0);
      expect(read(out, `repro/failing_test.${language === 'node' ? 'mjs' : 'py'}`)).toContain(thrown);
      expect((await resume(out, ...patch(fallback('"guest"')))).stdout).toMatch(/^FAILED_POST.*did not throw/m);
    });

    it('never accepts what a run has shown to be wrong', async () => {
      const out = copyOf(await bundle());
      const { exit, stderr } = await resume(out, ...patch(fallback(junk)), '--accept');
      expect([exit, readCase(out).expect]).toEqual([1, undefined]);
      expect(stderr).toContain('There is nothing to accept');
    });
  },
);

describe('--accept beside a result that a person has stated', () => {
  const code = `function label(order) {
  return order.customer.name;
}
for (let n = 0; n < 60; n++) console.log(label(n === 59 ? {} : { customer: { name: 'c' + n } }));
`;
  const bundle = bundleOf(code, [], 'expect: { prints: [c30] }\n');
  const accept = (out, signal) => {
    const patch = file(
      'fix.patch',
      createPatch('code_snippet', code, code.replace('customer.name', "customer?.name ?? 'guest'")),
    );
    const onProgress = ({ message }) => signal && /Before the patch/.test(message) && signal.seen();
    return runPipeline([], {
      out,
      resume: true,
      accept: true,
      patch,
      runner: LOCAL,
      runs: 1,
      signal: signal?.signal,
      onProgress,
    });
  };

  it('keeps it', async () => {
    const out = copyOf(await bundle());
    expect((await accept(out)).verdict.result).toBe('VERIFIED');
    expect(readCase(out).expect.prints).toEqual(expect.arrayContaining(['c30', 'guest']));
  });

  it('writes nothing if it is interrupted while it verifies again', async () => {
    const [out, stop] = [copyOf(await bundle()), new AbortController()];
    let verifications = 0;
    await expect(
      accept(out, { signal: stop.signal, seen: () => ++verifications === 2 && stop.abort() }),
    ).rejects.toThrow();
    expect([verifications, readCase(out).expect]).toEqual([2, { prints: ['c30'] }]);
  });
});

it('--accept needs a bundle whose result has been seen', async () => {
  const { exit, stderr } = await faultcase(['run', 'ticket', '-o', 'out', '--accept']);
  expect([exit, stderr]).toEqual([2, expect.stringContaining('Give it with --resume')]);
});
