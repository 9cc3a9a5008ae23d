import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createRandom } from '../../../util/random.ts';
import { times } from '../../sampling.ts';
import { findMerge, mergeRows } from './merge.ts';
import { drawParent, findNonDominated } from './pareto.ts';

const scored = (bits) => ({ scores: [...bits].map(Number) });
const candidate = (texts, bits, ...parents) => ({
  ...scored(bits),
  prompts: Object.fromEntries([...texts].map((text, role) => [`role${role}`, text])),
  ancestors: new Set(parents.flatMap((parent) => [parent, ...parent.ancestors])),
  turn: 0,
});
const merged = (survivors, tried = new Set()) =>
  Object.values(findMerge(survivors, tried, createRandom('merge'))?.prompts ?? {}).join('');

test('a weak specialist survives, and a candidate that others cover between them does not', () => {
  const pool = ['11100', '00110', '00010', '00001', '10000'].map(scored);
  expect([...findNonDominated(pool)]).toEqual([
    [pool[0], 3],
    [pool[1], 2],
    [pool[3], 1],
  ]);
  const covered = ['1100', '0011', '0110'].map(scored);
  expect([...findNonDominated(covered).keys()]).toEqual(covered.slice(0, 2));
});

test('by brute force, the survivors hold every front, and none of them can be spared', () => {
  const rows = fc.array(fc.integer({ min: 0, max: 1 }), { minLength: 6, maxLength: 6 });
  const tops = (pool) => String(times(6, (row) => Math.max(...pool.map(({ scores }) => scores[row]))));
  const property = fc.property(fc.array(fc.record({ scores: rows }), { minLength: 1 }), (pool) => {
    const alive = [...findNonDominated(pool).keys()];
    expect(tops(alive)).toBe(tops(pool));
    for (const one of alive) expect(tops(alive.filter((other) => other !== one))).not.toBe(tops(pool));
  });
  fc.assert(property, { seed: 1 });
});

test('a parent is drawn in proportion to its fronts', () => {
  const survivors = new Map([
    ['a', 3],
    ['b', 1],
  ]);
  expect([0, 0.74, 0.75, 0.99].map((draw) => drawParent(survivors, () => draw))).toEqual([
    'a',
    'a',
    'b',
    'b',
  ]);
});

test("a merge takes each side's change, the better parent's where both changed, and is tried once", () => {
  const root = candidate('ssss', '1000');
  const [a, b] = [candidate('asas', '1100', root), candidate('sbbs', '1011', root)];
  const tried = new Set();
  expect(merged([a, b], tried)).toBe('abbs');
  expect(merged([b, a], tried)).toBe('');
});

test('there is no merge along one line, under a better ancestor, or without a one-sided change', () => {
  const root = candidate('ss', '1100');
  const a = candidate('as', '1110', root);
  expect(merged([a, candidate('ab', '0111', a)])).toBe('');
  expect(merged([a, candidate('sb', '0001', root)])).toBe('');
  expect(merged([a, candidate('bs', '0111', root)])).toBe('');
  expect(merged([a, candidate('sb', '0011', root)])).toBe('ab');
});

test('a merge is auditioned on two wins of each parent and a tie, or on what there is', () => {
  const rows = mergeRows([scored('11100011'), scored('00011111')], createRandom('rows'));
  expect(rows.map((row) => 'aaabbb=='[row]).join('')).toBe('aabb=');
  expect(mergeRows([scored('111'), scored('000')], createRandom('rows')).sort()).toEqual([0, 1, 2]);
});
