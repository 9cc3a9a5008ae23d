import fc from 'fast-check';
import { expect, test } from 'vitest';
import { calledBefore, calledTools } from './tool-calls.ts';

const call = (name, args = {}, step = 0, result = 'Done.') => ({ name, args, step, result });
const refund = (order) => call('refund', { order });
const wanted = (...calls) => calls.map(({ name, args }) => ({ name, args }));

// biome-ignore format: one case a line
test.for([
  [{}, [], [], true],
  [{}, wanted(refund(1), refund(2)), [refund(2), refund(1)], true],
  [{}, '[{"name":"refund"}]', [refund(1)], true],
  [{}, [{ name: 'ship', args: { to: [{ zip: 1 }] } }], [call('ship', { to: [{ zip: 1, city: 'A' }], fast: true })], true],
  [{ only: ['refund'] }, wanted(call('find'), refund(1)), [refund(1), call('list')], true],
  [{ ignore: ({ result }) => result === 'Error' }, [], [call('refund', {}, 0, 'Error')], true],
  [{ calls: () => [{ name: 'find' }] }, 'text', [call('find')], true],
  [{}, wanted(refund(1), refund(1)), [refund(1)], 'Missing call: refund({"order":1}).'],
  [{}, wanted(refund(1)), [refund(1), refund(1)], 'Extra call: refund({"order":1}).'],
  [{}, wanted(refund(1)), [refund('1')], 'Differing call of refund: order is "1", expected 1.'],
  [{}, wanted(refund(1)), [call('refund', null)], 'Differing call of refund: order is missing, expected 1.'],
  [{}, wanted(refund([1])), [refund([1, 2])], 'Differing call of refund: order is [1,2], expected [1].'],
  [{ ordered: true }, [{ name: 'a' }, { name: 'b' }], [call('b'), call('a')], 'Out of order: call 1 is b({}), expected a().'],
])('calledTools (%#)', async ([options, expected, toolCalls, outcome]) => {
  expect(await calledTools(options)({ expected, toolCalls })).toEqual(outcome === true || { score: 0, explanation: outcome });
});

test('calledTools refuses calls that it would misread', async () => {
  const misspelt = [{ name: 'refund', arguments: { order: 1 } }];
  for (const expected of [misspelt, ['refund'], undefined])
    expect(calledTools().checkExpected(expected)).toContain('{ name, args }');
  await expect(calledTools({ calls: () => misspelt })({ toolCalls: [] })).rejects.toThrow('{ name, args }');
  expect(() => calledTools({ only: [] })).toThrow('only must be');
});

test('calledTools is right exactly when some order of the calls fits', async () => {
  const bit = fc.constantFrom(0, 1);
  const pair = fc.tuple(fc.record({ a: bit, b: bit }, { requiredKeys: [] }), fc.record({ a: bit, b: bit }));
  const fits = ([first, ...rest], made) =>
    !first ||
    made.some(
      (args, index) =>
        Object.keys(first).every((key) => first[key] === args[key]) && fits(rest, made.toSpliced(index, 1)),
    );
  await fc.assert(
    fc.asyncProperty(fc.array(pair, { maxLength: 5 }), async (pairs) => {
      const [listed, made] = [0, 1].map((side) => pairs.map((both) => both[side]));
      const given = {
        expected: listed.map((args) => ({ name: 'f', args })),
        toolCalls: made.map((args) => call('f', args)),
      };
      expect((await calledTools()(given)) === true).toBe(fits(listed, made));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test.for([
  [[], true],
  [[call('verify', {}, 0), call('refund', {}, 1), call('refund', {}, 2)], true],
  [[call('refund', {}, 0), call('verify', {}, 1), call('refund', {}, 2)], 'without verify before it'],
  [[call('refund', {}, 0)], 'without verify before it'],
  [[call('verify', {}, 0), call('refund', {}, 0)], 'in the same reply as verify'],
])('calledBefore (%#)', ([toolCalls, outcome]) => {
  expect(calledBefore('verify', 'refund')({ toolCalls })).toEqual(
    outcome === true || { score: 0, explanation: `refund({}) was called ${outcome}.` },
  );
});
