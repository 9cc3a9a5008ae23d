import { expect, test } from 'vitest';
import { createRandom } from '../../../util/random.ts';
import { times } from '../../sampling.ts';
import { listEdges } from '../../team-graph.ts';
import { bestAssignment, bestForPeers } from './assignment.ts';
import { readRating } from './rating.ts';

test('an edge can outweigh the best nodes', () => {
  // 0.9 × 0.9 × 0.1 is less than 0.5 × 0.9 × 0.8.
  const edges = [
    {
      upstream: 'a',
      downstream: 'b',
      scores: [
        [0.1, 0.2],
        [0.8, 0.3],
      ],
    },
  ];
  expect(bestAssignment({ a: [0.9, 0.5], b: [0.9, 0.6] }, edges)).toEqual({ a: 1, b: 0 });
});

test.each(['sequential', 'centralized'])('the assignment for a %s team equals brute force', (family) => {
  for (let seed = 0; seed < 100; seed++) {
    const random = createRandom(family, seed);
    const roles = times(1 + (seed % 5), (index) => `role${index}`);
    const nodes = Object.fromEntries(
      roles.map((role) => [role, times(1 + Math.floor(random() * 5), random)]),
    );
    const edges = listEdges({ family, roles, size: roles.length }).map(([upstream, downstream]) => ({
      upstream,
      downstream,
      scores: nodes[upstream].map(() => nodes[downstream].map(random)),
    }));
    let all = [{}];
    for (const role of roles)
      all = all.flatMap((chosen) => nodes[role].map((_, option) => ({ ...chosen, [role]: option })));
    const product = (chosen) =>
      [
        ...roles.map((role) => nodes[role][chosen[role]]),
        ...edges.map(({ upstream, downstream, scores }) => scores[chosen[upstream]][chosen[downstream]]),
      ].reduce((a, b) => a * b);
    expect(bestAssignment(nodes, edges)).toEqual(all.sort((a, b) => product(b) - product(a))[0]);
  }
});

test('four peers count the self-edge three times as much as the node, and two count them alike', () => {
  expect([4, 2].map((peers) => bestForPeers([0.9, 0.6], [0.6, 0.7], peers))).toEqual([1, 0]);
});

test.each([
  ['0.85', 0.85],
  ['Score: .7', 0.7],
  ['1', 1],
  ['7/10', 0.7],
  ['85%', 0.85],
  ['1/10', 0.1],
  ['1 out of 10', 0.1],
  ['4/5', 0.8],
  ['1%', 0.01],
  ['0,8', 0.8],
  ['Score (0-1): 0.9', 0.9],
  ['Rating (1 to 10): 1', 0.1],
  ['Score (out of 5): 4', 0.8],
  ['On a scale from 0 (useless) to 1 (ideal): 0.3', 0.3],
  ['0.8, since step 2 is sound', 0.8],
  ['Step 2 is sound. Score: 0.7', 0.7],
  ['It deserves a 0.6.', 0.6],
  ['0.8. It rules out 3 out of 4 options', 0.8],
  ['Score: 0.9\nSteps 1-5 are right.', 0.9],
  ['3 on a scale of 1-5', 0.6],
  ['3 of the steps are wrong, so it is useless.', undefined],
  ['Step 2 is sound.', undefined],
  ['1. The output is sound', undefined],
  ['Score: 0.2. Score: 0.9.', undefined],
  ['11/10', undefined],
  ['-1', undefined],
  ['2024', undefined],
  ['Good.', undefined],
])('the judge says %s, which is %s', (reply, score) => expect(readRating(reply)).toBe(score));
