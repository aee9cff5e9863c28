import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { compareBugs } from '../../src/investigate/compare.ts';
import { readLogFailure } from '../../src/pipeline/log-failure.ts';
import { signaturesOf } from '../../src/signature/command/judge.ts';
import { compareFailure } from '../../src/signature/compare.ts';
import { expressionAt, pythonCode } from '../../src/signature/expression.ts';
import { forRuns } from '../../src/signature/failure.ts';
import { signatureDifferences } from '../../src/suite/signatures.ts';
import { faultcase } from '../support/cli.js';
import { file, fixture, read } from '../support/files.js';
import { holds, soup } from '../support/property.js';
import { fingerprintIn, traceIn } from './support.js';
import { WRAPPERS } from './wrap.js';

const log = (name) => fixture('pairs', `${name}.log`);
const found = (name) => readLogFailure(log(name), {});
const saved = (value) => file('signature.json', JSON.stringify(value));
const stack = (headline, ...frames) => file('a.log', [headline, ...frames].join('\n    at '));
const answer = async (a, b) => {
  const { matches, confidence } = await compareBugs(a, b, {});
  return `${matches ? 'same' : 'different'} ${confidence}`;
};

describe('compare', () => {
  it('names the two expressions, and says how sure it is', async () => {
    const { exit, stdout } = await faultcase(['compare', log('row-customer'), log('row-plan')]);
    expect(exit).toBe(1);
    expect(stdout).toMatch(/expected invoice\.customer\.name\n +found +invoice\.plan\.name\nConfidence: high\./);
  });

  it.each([
    ['row-customer', 'row-customer-backfill', 'same high'],
    ['row-customer', 'row-customer-minified', 'same low'],
    ['row-customer-logged', 'row-customer-moved-logged', 'same low'],
    ['card-declined', 'card-declined-renew', 'same medium'],
    ['row-customer-logged', 'row-plan-logged', 'different medium'],
    ['jwt-session-bundled', 'jwt-invite-bundled', 'different low'],
  ])('of %s and %s is %s, also from saved files', async (a, b, expected) => {
    const [first, second] = [await found(a), await found(b)];
    const printed = { ...second.failure, signature: second.signature };
    for (const other of [log(b), saved(second.signature), saved(printed)])
      expect(await answer(saved(first.signature), other)).toBe(expected);
  });

  it('tells two lines of a function apart by a caller that has not moved', async () => {
    const at = (line, caller) => stack('Error: no', `load (/srv/a.js:${line}:9)`, `main (/srv/a.js:${caller}:3)`);
    expect([await answer(at(4, 20), at(5, 20)), await answer(at(4, 20), at(5, 21))]).toEqual([
      'different medium',
      'same low',
    ]);
  });

  it("tells requests apart by the error's own properties, where the stack is only the package's", async () => {
    const failed = (url) =>
      stack('Error: status 404', `settle (/a/node_modules/axios/x.js:1:1) {\n  config: {\n    url: '${url}'\n  }\n}`);
    const known = failed('https://a.example/users/7');
    expect(await answer(known, failed('https://b.example/users/8?key=fake'))).toBe('same low');
    expect(await answer(known, failed('https://a.example/orders'))).toBe('different high');
  });

  it('leaves out a function that a person took out of the signature', async () => {
    const { signature } = await found('row-customer-report');
    const renamed = file('a.log', read(log('row-customer-report')).replaceAll('toRow', 'asRow'));
    expect(await answer(saved(signature), renamed)).toBe('different medium');
    const edited = { ...signature, top_frames: signature.top_frames.slice(0, -1) };
    expect(await answer(saved(edited), renamed)).toBe('same high');
  });

  it('applies an older signature by its own comparator', async () => {
    const older = saved(forRuns((await found('row-customer')).signature));
    expect([await answer(older, log('row-plan')), await answer(older, log('row-customer-esbuild'))]).toEqual([
      'same medium',
      'different medium',
    ]);
  });

  it("knows a captured command's bug from another caller", async () => {
    const stderr = read(log('row-customer-report')).replaceAll('/srv/app', '/repro/app');
    const known = saved(signaturesOf({ stdout: '', stderr, exit: 1 }, {})[0].signature);
    expect([await answer(known, log('row-customer')), await answer(known, log('row-plan'))]).toEqual([
      'same high',
      'different high',
    ]);
  });
});

describe('a run', () => {
  it.each(['row-customer', 'row-customer-esbuild'])(
    "is held to all of a signature's frames, unlike %s",
    async (name) => {
      const { signature, failure } = await found('row-customer-report');
      expect(compareFailure(signature, failure).matches).toBe(true);
      expect(compareFailure(signature, (await found(name)).failure).matches).toBe(false);
    },
  );

  it('has the signature that a suite accepted, with a site or without', async () => {
    const { signature } = await found('row-customer');
    expect(signatureDifferences(forRuns(signature), signature)).toEqual([]);
  });
});

describe('an error that Node prints as `Class [Name]`', () => {
  it.each(['', 'charge failed: '])('is known by its class, after %j', (words) => {
    const text = (name) => `${words}${name} [Error]: no\n    at charge (/srv/a.js:1:1)\n`;
    expect(traceIn(text('Declined'))).toMatchObject({ className: 'Declined', type: 'Error', message: 'no' });
    expect(fingerprintIn(text('Declined'))).not.toBe(fingerprintIn(text('Expired')));
  });

  it.each([
    ['MyError [Error]', 'MyError'],
    ['Declined [ApiError]', 'Declined'],
    ['Error [ValidationError]', 'ValidationError'],
    ['DOMException [TimeoutError]', 'TimeoutError'],
    ['t [ApiError]', 'ApiError'],
  ])('has, as %s, the type %s', async (printed, type) =>
    expect((await readLogFailure(stack(`${printed}: no`, 'f (/srv/a.js:1:1)'), {})).failure.exception_type).toBe(type),
  );

  it('differs from one of its class with another name', async () => {
    const named = (name) => stack(`Refusal [${name}]: no`, 'f (/srv/a.js:1:1)');
    expect(await answer(named('AuthError'), named('QuotaError'))).toBe('different high');
  });

  it('matches a run and an older signature, which know only its name', async () => {
    const { signature, failure } = await found('card-declined');
    expect([failure.exception_type, signature.exception_type]).toEqual(['CardDeclined', 'CardDeclined']);
    const { error_name: _, ...run } = failure;
    const isMatch = (exception_type) => compareFailure(signature, { ...run, exception_type }).matches;
    expect([isMatch('Error'), isMatch('TypeError')]).toEqual([true, false]);
    const older = { ...forRuns(signature), exception_type: 'Error' };
    expect(compareFailure(older, failure).matches).toBe(true);
  });
});

describe('the failing expression', () => {
  it.each([
    ['return [a.id, a.plan.§name];', 'a.plan.name'],
    ['if (ok) (await a?.b!).§name', '(awaita.b).name'],
    ["rows[0]['due'].§name", 'rows[0]["due"].name'],
    ['(0, util_1.find)(id).§name', 'find(id).name'],
    ['this.default.§name((x) => {', 'this.default.name'],
    ['a.b§[key] + 1', 'a.b[key]'],
    ['a.b.name §= 1', 'a.b.name'],
    ['Object.§keys( a.b )', 'Object.keys(a.b)'],
    ['throw §new errors_1.Declined(`no', 'new Declined'],
    ['    .§name', undefined],
    ['a.b.na§me', undefined],
    ['a.§b.name', undefined],
  ])('in %s is %s', (line, expected) =>
    expect(
      expressionAt(line.replace('§', ''), line.indexOf('§'), line.includes('name') ? "(reading 'name')" : ''),
    ).toBe(expected),
  );

  it.each([
    ['row-plan', 'invoice.plan.name'],
    ['py-row-plan', 'invoice["plan"]["name"]'],
    ['py-row-owner-pytest', 'invoice["owner"]["name"]'],
  ])('of %s is never another under a log system, and seldom lost', (name, expected) => {
    const expressions = Object.entries(WRAPPERS).map(([wrapper, wrap]) => [
      wrapper,
      traceIn(wrap(read(log(name))))?.frames.at(-1)?.expression,
    ]);
    expect(expressions.filter(([, each]) => each !== undefined && each !== expected)).toEqual([]);
    expect(expressions.filter(([, each]) => each === undefined).length).toBeLessThan(3);
  });

  it('holds no value in the clear, and still tells two apart', () => {
    const spellings = (value) => [
      expressionAt(`login("${value}").name`, value.length + 10, ''),
      expressionAt(`login(\`${value}\`).name`, value.length + 10, ''),
      pythonCode(`    login('${value}')  # ${value}`).statement,
    ];
    for (const [i, text] of spellings('fake-password').entries()) {
      expect(text).toMatch(/^login\(`?"#\w{4}"`?\)(\.name)?$/);
      expect(text).not.toBe(spellings('fake-other')[i]);
    }
  });

  it('is the same whatever stands around it', () =>
    holds(
      fc.array(fc.constantFrom('.a', '?.b', '[0]', '(x, y)', '["k"]'), { maxLength: 6 }),
      fc.constantFrom('', 'return ', 'x = [1, ', 'f(/\\)/, ', '`${', 'if (a) ', '} else '),
      soup(')', '`', '"', '/*', ' ', '}', ';'),
      (steps, before, after) => {
        const chain = `row${steps.join('')}.`;
        const expected = `${chain.replaceAll('?', '').replaceAll(' ', '')}name`;
        expect(expressionAt(`${before}${chain}name ${after}`, before.length + chain.length, "reading 'name'")).toBe(
          expected,
        );
      },
    ));

  it('is short, for any line and column', () =>
    holds(
      soup('a', '.', '(', ')', '[', ']', '"', "'", '`', 'new ', '=', '!', '\\', '#'),
      fc.nat(40),
      (line, column) => {
        const texts = [expressionAt(line, column, ''), ...Object.values(pythonCode(line, `${' '.repeat(column)}~^`))];
        for (const text of texts) expect((text ?? '').length).toBeLessThanOrEqual(300);
      },
    ));
});
