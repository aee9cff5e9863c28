import { expect, it } from 'vitest';
import { alignFrames, compareFailure, compareSignatures } from '../../src/signature/compare.ts';

const frames = [
  ['app/main', 'main'],
  ['app/client', 'load'],
  ['sdk/http', 'send'],
];
const failure = {
  exception_type: 'ApiError',
  message: 'no such order 7',
  frames,
  code: 'E1',
  status: 404,
  causes: [{ exception_type: 'A' }, { exception_type: 'B' }],
};
const signature = (change) => ({
  comparator_version: 3,
  exception_type: 'ApiError',
  message_regex: 'order \\d',
  top_frames: [],
  ...change,
});
const differing = ({ fields }) => fields.filter(({ matches }) => !matches).map(({ field }) => field);

it.each([
  [{ top_frames: [frames[0], frames[2]], code: 'E1', status: 404, cause_types: ['A'] }, []],
  [{ exception_type: 'Error' }, ['exception_type']],
  [{ message_regex: '^order' }, ['message']],
  [{ top_frames: [frames[2], frames[0]] }, ['frames']],
  [{ top_frames: [frames[0], frames[0]] }, ['frames']],
  [{ top_frames: [['app/other', 'load']] }, ['frames']],
  [{ code: 'E2', status: 500, cause_types: ['B'] }, ['code', 'status', 'causes']],
  [{ comparator_version: 1, top_frames: [['*', 'load']] }, ['frames']],
  [
    {
      comparator_version: 2,
      top_frames: [
        ['*', 'load'],
        ['sdk.http', 'send'],
      ],
    },
    [],
  ],
  [{ comparator_version: 2, code: 'E2', status: null }, []],
])('%j differs in %j', (change, fields) => {
  const comparison = compareFailure(signature(change), failure);
  expect([differing(comparison), comparison.matches]).toEqual([fields, fields.length === 0]);
});

it.each([
  [{ message_regex: '^no such order \\d+$' }, { message_regex: '^no\\s+such order [0-9]+' }, []],
  [{ message_regex: 'such order' }, { message_regex: '^no such order \\d+$' }, []],
  [{ message_regex: '^invalid token$' }, { message_regex: '^invalid token format$' }, ['message']],
  [{ message_regex: 'status 40' }, { message_regex: 'status 404' }, ['message']],
  [{ top_frames: frames }, { top_frames: [['*', 'load']] }, []],
  [{ top_frames: frames }, { top_frames: [['app/client', 'save']] }, ['frames']],
  [{ status: 404 }, { status: 500 }, ['status']],
])('bare signatures %j and %j differ in %j', (a, b, fields) => {
  expect(differing(compareSignatures(signature(a), signature(b)))).toEqual(fields);
  expect(differing(compareSignatures(signature(b), signature(a)))).toEqual(fields);
});

it('aligns app modules under another root, and no others', () => {
  const observed = ['app/dist/users/index', 'app/shop/src/users/index', 'app/orders/index', 'sdk/users/index'].map(
    (module) => [module, 'f'],
  );
  const aligned = alignFrames(signature({ top_frames: [['app/src/users/index', 'f']] }), observed);
  expect(aligned.map(([module]) => module)).toEqual([
    'app/src/users/index',
    'app/src/users/index',
    'app/orders/index',
    'sdk/users/index',
  ]);
});
